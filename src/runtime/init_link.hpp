#pragma once

#include "git_sandbox/network/multiplexer.hpp"
#include "git_sandbox/runtime/container.hpp"
#include "git_sandbox/runtime/session.hpp"

#include <thread>

namespace git_sandbox {

/// The way to a container's init: a mounted socket where that works, else the stdio of the engine's `exec`. To a
/// cluster it is a series of those, so that it survives a break.
class InitLink {
public:
    /// Made before the container starts.
    InitLink(const Backend& backend, const Launch& launch);
    InitLink(const InitLink&) = delete;
    InitLink& operator=(const InitLink&) = delete;
    /// What it gave must be gone.
    ~InitLink();

    /// The argument that tells init which it is.
    std::string carrier() const;

    /// Waits a moment, and gives nothing where init has not called yet.
    std::optional<Multiplexer> try_connect(const Container& container, int timeout_ms);

    /// An `exec` fails until the container is up, and is then tried again.
    bool can_fail_early() const { return attach_.has_value(); }

private:
    void keep_linked(const Container& container, Fd socket) const;

    const Engine& engine_;
    const Launch& launch_;
    Fd listener_;
    std::optional<Process> attach_;
    std::atomic<bool> is_stopping_ = false;
    std::thread resumer_;
};

} // namespace git_sandbox
