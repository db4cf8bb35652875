#pragma once

#include "git_sandbox/decide/commit.hpp"
#include "git_sandbox/tree/commit_tree.hpp"

namespace git_sandbox {

// The decisions on a run that began in a merge, a rebase or the like.

/// For where the agent's commits conclude it. What it changed and did not commit goes on top, in whole files.
CommitTree plan_on_top(const Repository& repository, const GitState& before, std::vector<Change> changes,
                       PlannedCommit& plan);

/// For where they do not: the commit that `git merge --continue` would make.
CommitTree plan_conclusion(const Repository& repository, const Run& run, const GitState& now,
                           const std::vector<Change>& changes, PlannedCommit& plan);

/// As `git add` does for each conflict that the run resolved.
void stage_resolved(const Repository& repository, const Run& run, GitState& now);

/// Throws an Error where the agent took a rebase further and left it there. Git would go on from the agent's list of
/// steps, which can run commands, so that is never taken over.
void require_not_left_halfway(const Run& run);

} // namespace git_sandbox
