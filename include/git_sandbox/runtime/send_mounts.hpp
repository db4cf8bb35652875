#pragma once

#include "git_sandbox/runtime/container.hpp"

namespace git_sandbox {

// For an engine that cannot see our files.

/// Gives the receiver one compressed tar, which has each bind mount's source at its target.
/// The receiver starts at once, and gets its first byte when `check` has returned.
void send_mounts(const std::vector<Mount>& mounts, const Command& receiver, const std::function<void()>& check = [] {});

/// The bind mounts that lie in no other.
std::vector<Mount> outermost_binds(const std::vector<Mount>& mounts);

} // namespace git_sandbox
