#pragma once

#include <array>
#include <csignal>

namespace git_sandbox {

/// While this lives, the signals that would end or stop us are only noted, so that the run can be finished properly.
class SignalWatch {
public:
    SignalWatch();
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;
    ~SignalWatch();

    /// The latest signal since the last call, or 0.
    static int take();
    /// Stops our process group as Ctrl-Z does, and returns when it goes on. With no shell to do that, it returns at
    /// once.
    static void suspend();

private:
    static constexpr std::array watched{SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP};
    std::array<struct sigaction, watched.size()> previous_{};
};

} // namespace git_sandbox
