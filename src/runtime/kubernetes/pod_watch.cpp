#include "pod_watch.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/network/sockets.hpp"

namespace git_sandbox {

PodWatch::PodWatch(const Engine& engine, const std::string& selector)
    // The timeout ends a kubectl that we have left behind by a crash.
    : command_(engine.command({"get", "pods", "--selector=" + selector, "--watch", "--request-timeout=60s",
                               R"(--output=jsonpath={@}{"\n"})"}))
{
}

const Json& PodWatch::latest()
{
    if (!kubectl_) {
        Pipe pipe;
        const auto nothing = open_file("/dev/null", O_RDONLY);
        const auto complaints = open_file(scratch_.path() / "log", O_WRONLY | O_CREAT | O_TRUNC);
        kubectl_.emplace(command_, Process::Streams{nothing.get(), pipe.write_end.get(), complaints.get()},
                         Process::Group::its_own);
        news_ = std::move(pipe.read_end);
        unread_.clear();
        started_ = std::chrono::steady_clock::now();
    }
    for (int patience_ms = 200; kubectl_ && wait_to_read(news_.get(), patience_ms); patience_ms = 0) {
        const auto block = receive_some(news_.get());
        unread_ += block;
        // One that has worked for a while has only timed out.
        if (block.empty() && kubectl_->wait() != 0 && std::chrono::steady_clock::now() - started_ < 2 * engine_patience)
            throw Error(
                fmt::format("kubectl cannot watch the pod: {}", trim(read_file(scratch_.path() / "log").value_or(""))),
                "`git sandbox doctor` checks the cluster");
        if (block.empty())
            kubectl_.reset();
    }
    for (auto end = unread_.find('\n'); end != std::string::npos; end = unread_.find('\n')) {
        pod_ = parse_json(unread_.substr(0, end));
        unread_.erase(0, end + 1);
    }
    return pod_;
}

} // namespace git_sandbox
