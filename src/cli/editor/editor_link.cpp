#include "editor_link.hpp"

#include "git_sandbox/base/log.hpp"
#include "git_sandbox/network/sockets.hpp"

#include <fmt/format.h>

namespace git_sandbox {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t largest_from_agent = std::size_t{8} << 20U;
constexpr std::size_t largest_from_editor = std::size_t{64} << 20U;

std::string line_of(const Json& message)
{
    return message.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

/// What is no message is dropped.
void read_messages(int fd, std::size_t largest, const std::atomic<bool>& is_stopping,
                   const std::function<bool(Json)>& take)
{
    read_lines(fd, largest, is_stopping, [&](std::string_view line) {
        try {
            return trim(line).empty() || take(parse_json(line));
        } catch (const std::exception& failure) {
            log_line("editor", failure.what());
            return true;
        }
    });
}

} // namespace

EditorLink::EditorLink(AcpFilter::Rules rules, Fd to_agent, int from_agent)
    : from_agent_(from_agent), to_agent_(std::move(to_agent)), filter_(std::move(rules))
{
}

void EditorLink::start(Events events)
{
    events_ = std::move(events);
    for (const auto job : {&EditorLink::read_editor, &EditorLink::read_agent, &EditorLink::end_turns})
        threads_.emplace_back(job, this);
}

void EditorLink::stop()
{
    {
        const std::scoped_lock lock(mutex_);
        is_stopping_ = true;
    }
    changed_.notify_all();
    for (auto& thread : std::exchange(threads_, {}))
        thread.join();
    for (const auto& turn : std::exchange(ended_turns_, {}))
        send_to_editor(turn.to_editor);
    for (const auto& error : filter_.fail_all("git-sandbox: the run has ended; `git sandbox review` says why"))
        send_to_editor(error);
}

void EditorLink::refuse_editor(const std::string& why)
{
    const std::atomic<bool> never = false;
    if (::isatty(STDIN_FILENO) == 0 && wait_to_read(STDIN_FILENO, 10'000))
        read_messages(STDIN_FILENO, largest_from_editor, never, [&](const Json& message) {
            send_all(STDOUT_FILENO, line_of(rpc_error(member(message, "id"), rpc_failure, why)));
            return false;
        });
}

void EditorLink::send_to_editor(const Json& message)
{
    const std::scoped_lock lock(writing_to_editor_);
    send_all(STDOUT_FILENO, line_of(message));
}

void EditorLink::notify(const std::string& method, const Json& parameters)
{
    send_to_editor({{"jsonrpc", "2.0"}, {"method", method}, {"params", parameters}});
}

Json EditorLink::ask(const std::string& method, const Json& parameters)
{
    const auto id = fmt::format("{}:{}", AcpFilter::own_mark, ++requests_);
    send_to_editor({{"jsonrpc", "2.0"}, {"id", id}, {"method", method}, {"params", parameters}});
    std::unique_lock lock(mutex_);
    const auto is_answered = [&] { return text_of(answer_, "id") == id; };
    changed_.wait(lock, [&] { return is_answered() || is_stopping_ || has_editor_left_; });
    return is_answered() ? member(answer_, "result") : Json();
}

void EditorLink::deliver(AcpFilter::Routed routed)
{
    if (!routed.ends_turn.empty() || !routed.to_us.is_null()) {
        const std::scoped_lock lock(mutex_);
        if (routed.to_us.is_null())
            ended_turns_.push_back(std::move(routed));
        else
            answer_ = std::move(routed.to_us);
        return changed_.notify_all();
    }
    if (!routed.begins_turn.empty())
        events_.before_turn(routed.begins_turn);
    if (!routed.to_editor.is_null())
        send_to_editor(routed.to_editor);
    if (!routed.to_agent.is_null()) {
        const std::scoped_lock lock(writing_to_agent_);
        send_until(is_stopping_, to_agent_.get(), line_of(routed.to_agent));
    }
}

void EditorLink::read_editor()
{
    read_messages(STDIN_FILENO, largest_from_editor, is_stopping_, [&](Json message) {
        std::unique_lock lock(mutex_);
        auto routed = filter_.from_editor(std::move(message));
        lock.unlock();
        deliver(std::move(routed));
        return !is_stopping_;
    });
    // An adapter ends with its input.
    if (const std::unique_lock writing(writing_to_agent_, std::try_to_lock); writing)
        to_agent_.reset();
    std::unique_lock lock(mutex_);
    has_editor_left_ = true;
    changed_.notify_all();
    if (!changed_.wait_for(lock, 5s, [&] { return is_stopping_.load(); }))
        events_.stop_run();
}

void EditorLink::read_agent()
{
    read_messages(from_agent_, largest_from_agent, is_stopping_, [&](Json message) {
        std::unique_lock lock(mutex_);
        auto routed = filter_.from_agent(std::move(message));
        lock.unlock();
        deliver(std::move(routed));
        return true;
    });
}

void EditorLink::end_turns()
{
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return is_stopping_ || !ended_turns_.empty(); });
        if (is_stopping_)
            return;
        const auto turn = std::move(ended_turns_.front());
        ended_turns_.pop_front();
        lock.unlock();
        events_.after_turn(turn.ends_turn);
        send_to_editor(turn.to_editor);
        lock.lock();
    }
}

} // namespace git_sandbox
