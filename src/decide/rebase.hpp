#pragma once

#include "git_sandbox/decide/commit.hpp"

namespace git_sandbox {

/// Replays the agent's commits on `now`'s HEAD, and with them the plan's tree, which rests on the last of them. A
/// commit that is left empty is dropped. On a conflict it throws an Error.
void rebase_plan(const Repository& repository, const Run& run, const GitState& now, PlannedCommit& plan);

} // namespace git_sandbox
