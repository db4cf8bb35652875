#include "init_link.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/network/resumable_stream.hpp"
#include "git_sandbox/network/sockets.hpp"

namespace git_sandbox {

namespace {

/// A mounted socket costs no second process, but it does not cross into a VM, gVisor or another SELinux domain.
bool may_link_by_socket(const Backend& backend)
{
    const auto& engine = backend.engine;
    const auto& container = backend.settings.container;
    return engine.shares_kernel && engine.sees_our_files && container.runtime.empty() &&
           !(engine.has_selinux && container.selinux_relabel);
}

Multiplexer link_over(Fd socket)
{
    Fd output(::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0));
    return {Multiplexer::Side::host, std::move(socket), std::move(output)};
}

/// Returns what it writes, and what it reads.
std::pair<Fd, Fd> start_attach(const Container& container, std::optional<Process>& process)
{
    Pipe in;
    Pipe out;
    widen_pipe(in.write_end.get());
    const auto silence = open_file("/dev/null", O_WRONLY);
    process.emplace(container.exec({init_path, "attach"}, ContainerSpec::Input::pipe),
                    Process::Streams{in.read_end.get(), out.write_end.get(), silence.get()}, Process::Group::its_own);
    return {std::move(out.read_end), std::move(in.write_end)};
}

} // namespace

InitLink::InitLink(const Backend& backend, const Launch& launch) : engine_(backend.engine), launch_(launch)
{
    try {
        if (may_link_by_socket(backend))
            listener_ = listen_on_socket_file(launch.inbox / "link");
        // The agent may be another user. No other on the host can enter the inbox.
        if (listener_)
            fs::permissions(launch.inbox / "link", fs::perms::all);
    } catch (const Error& failure) {
        // Some file systems hold no socket, as WSL's Windows drives do not.
        log_line("link", failure.what());
    }
}

InitLink::~InitLink()
{
    is_stopping_ = true;
    if (resumer_.joinable())
        resumer_.join();
}

std::string InitLink::carrier() const
{
    return listener_ ? std::string(inbox_path) + "/link" : engine_.is_cluster() ? "resumable" : "exec";
}

std::optional<Multiplexer> InitLink::try_connect(const Container& container, int timeout_ms)
{
    if (listener_) {
        auto socket = wait_to_read(listener_.get(), timeout_ms) ? accept_connection(listener_.get()) : Fd();
        if (!socket)
            return std::nullopt;
        listener_.reset();
        fs::remove(launch_.inbox / "link");
        return link_over(std::move(socket));
    }
    if (engine_.is_cluster()) {
        auto [ours, carried] = socket_pair();
        resumer_ = std::thread(&InitLink::keep_linked, this, std::cref(container), std::move(carried));
        return link_over(std::move(ours));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    auto [input, output] = start_attach(container, attach_);
    return Multiplexer(Multiplexer::Side::host, std::move(input), std::move(output));
}

void InitLink::keep_linked(const Container& container, Fd socket) const
try {
    for (ResumableStream stream(std::move(socket));; std::this_thread::sleep_for(std::chrono::milliseconds(200))) {
        std::optional<Process> attach;
        const auto [input, output] = start_attach(container, attach);
        stream.carry(input.get(), output.get());
        if (stream.is_over() || is_stopping_ || container.why_it_ended())
            return;
        log_line("link", "broken, and tried again");
    }
} catch (const std::exception& failure) {
    log_line("link", failure.what());
}

} // namespace git_sandbox
