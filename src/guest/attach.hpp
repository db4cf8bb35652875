#pragma once

#include "git_sandbox/base/fd.hpp"

#include <thread>

namespace git_sandbox::guest {

/// Where an `exec` finds init. No process can remove or replace the second, which lasts for all of the run.
inline constexpr const char* attach_once_path = "/dev/shm/.git-sandbox-link";
inline constexpr const char* attach_often_path = "@git-sandbox-link";

/// The standard streams of an `exec`, which lasts for as long as the third is open.
struct Attached {
    Fd input;
    Fd output;
    Fd hold;
};

/// For that `exec`: hands its streams to init, so that no byte is copied twice. False where init is not there.
bool attach_streams();

/// Empty after a minute in which the container was not used.
Attached wait_for_attach();

/// The socket is joined to the host over one `exec` after another. The thread ends a moment after either side has.
std::pair<Fd, std::thread> start_resumable_link();

} // namespace git_sandbox::guest
