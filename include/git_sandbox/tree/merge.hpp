#pragma once

#include "git_sandbox/tree/mover.hpp"
#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

#include <set>

namespace git_sandbox {

/// What it takes to make some changes in a tree that may have moved on since.
struct Merge {
    /// From the tree as it is to the tree as it will be, sorted by path.
    std::vector<Change> steps;
    /// By path, where to move a file from, in place of writing it from a snapshot.
    std::map<std::string, Place> sources;
    /// Paths where later edits overlap the change. With any, the merge must not be carried out.
    Strings conflicts;
    /// Paths whose wanted content no snapshot holds, and those whose stored copy is damaged or gone.
    Strings unrecoverable;
    Strings damaged;
    /// Files that are moved back, with nothing to check their content against.
    Strings unchecked;
    /// Ignored files that a program on the host has open, or that have changed since.
    Strings left_alone;
};

struct MergeOptions {
    /// Below these paths, no ignored file is left alone.
    Strings named;
    std::set<std::uint64_t> open_inodes;
    /// Where earlier operations have kept what they removed, newest first.
    Strings kept_folders;
};

/// A three-way merge of each change into `now`. It writes nothing to the tree.
Merge merge_changes(const Repository& repository, const std::vector<Change>& wanted, const View& now,
                    const MergeOptions& options);

} // namespace git_sandbox
