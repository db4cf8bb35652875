#pragma once

#include "git_sandbox/runtime/container.hpp"

namespace git_sandbox {

// For an engine that cannot see our files.

/// Gives the receiver one compressed tar, which has each bind mount's source at its target.
void send_mounts(const std::vector<Mount>& mounts, const Command& receiver);

/// The bind mounts that lie in no other.
std::vector<Mount> outermost_binds(const std::vector<Mount>& mounts);

/// Keeps the sources of the read-write mounts as the container has them. All that comes from there is hostile data.
struct Transfer {
    std::vector<Mount> mounts;
    /// The names of folders that stay in the container, where git ignores them.
    Strings left_behind;
    /// One of our own, on the sources' file system.
    fs::path folder;

    /// Before the command runs.
    void note_start(const Container& container) const;
    /// Brings back what has changed since the last time.
    void fetch_changes(const Container& container) const;
    /// The same once the command has ended, with a note of what did not come. On an Error it can be tried again.
    std::vector<Finding> fetch_result(const Container& container) const;
};

} // namespace git_sandbox
