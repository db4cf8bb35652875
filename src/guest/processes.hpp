#pragma once

#include <chrono>
#include <optional>

namespace git_sandbox::guest {

/// Kills all but what the engine itself has started, such as the `exec` that carries the link.
/// False where one of root's is left.
bool end_other_processes();

/// To every process of the container that we may signal.
void signal_all(int number);

/// How long a container waits for a host that may have crashed.
class Idleness {
public:
    /// After a minute with no other process, and a quarter of an hour in any case. The minute counts only from the
    /// first use: a busy cluster can take longer to tell the host that the container has started.
    bool is_too_long();

    void start_over() { last_used_ = since_ = Clock::now(); }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point since_ = Clock::now();
    std::optional<Clock::time_point> last_used_;
};

} // namespace git_sandbox::guest
