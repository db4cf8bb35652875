#pragma once

#include "git_sandbox/journal/transaction.hpp"

namespace git_sandbox {

/// The index of a merge or the like, with a run's changes.
struct Resolution {
    ObjectId tree;
    /// The paths in conflict that the run changed and left with no conflict markers; and the others.
    Strings resolved;
    Strings unresolved;
    /// Files where the run's edits overlap the user's unstaged ones. The tree holds both.
    Strings inseparable;
};

Resolution resolve_with(const Repository& repository, const GitState& now, const std::vector<Change>& changes);

/// As `git add` does for each conflict that the run resolved.
void stage_resolved(const Repository& repository, const Run& run, GitState& now);

/// Throws an Error where the agent took a rebase further and left it there. Git would go on from the agent's list of
/// steps, which can run commands, so that is never taken over.
void require_not_left_halfway(const Run& run);

} // namespace git_sandbox
