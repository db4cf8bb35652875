#pragma once

#include "git_sandbox/repo/repository.hpp"
#include "git_sandbox/repo/snapshot.hpp"

namespace git_sandbox {

/// What it takes to make some changes in a tree that may have moved on since.
struct RestorePlan {
    /// From the tree as it is to the tree as it will be, sorted by path.
    std::vector<Change> steps;
    /// Dependency folders that went along with a renamed parent: where each is, and where it belongs.
    std::vector<std::pair<std::string, std::string>> moves;
    /// Paths where later edits overlap the change. With any, the plan must not be carried out.
    Strings conflicts;
    /// Paths whose wanted content no snapshot holds.
    Strings unrecoverable;
};

/// A three-way merge of each change into `now`. It writes nothing to the tree.
RestorePlan plan_restore(const Repository& repository, const std::vector<Change>& wanted, const Snapshot& now);

} // namespace git_sandbox
