#pragma once

#include <array>
#include <csignal>

namespace git_sandbox {

/// While this lives, the signals that would end us are only noted, so that the run can be finished properly.
class SignalWatch {
public:
    SignalWatch();
    SignalWatch(const SignalWatch&) = delete;
    SignalWatch& operator=(const SignalWatch&) = delete;
    ~SignalWatch();

    /// The latest signal since the last call, or 0.
    static int take();

private:
    static constexpr std::array watched{SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    std::array<struct sigaction, watched.size()> previous_{};
};

} // namespace git_sandbox
