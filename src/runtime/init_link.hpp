#pragma once

#include "git_sandbox/network/multiplexer.hpp"
#include "git_sandbox/runtime/session.hpp"

namespace git_sandbox {

/// The way to a container's init: a mounted socket where that works, else the stdio of the engine's `exec`.
class InitLink {
public:
    /// Made before the container starts.
    InitLink(const Backend& backend, const Launch& launch);

    /// The argument that tells init which of the two it is.
    std::string carrier() const { return listener_ ? std::string(inbox_path) + "/link" : "exec"; }

    /// Waits a moment, and gives nothing where init has not called yet.
    std::optional<Multiplexer> try_connect(int timeout_ms);

    /// An `exec` fails until the container is up, and is then tried again.
    bool can_fail_early() const { return attach_.has_value(); }

    /// Only where init is a process that we can see.
    bool can_watch_init() const { return static_cast<bool>(init_process_); }

    bool wait_for_init_to_end(int timeout_ms) const;

private:
    const Engine& engine_;
    const Launch& launch_;
    Fd listener_;
    Fd init_process_;
    std::optional<Process> attach_;
};

} // namespace git_sandbox
