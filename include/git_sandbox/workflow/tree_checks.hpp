#pragma once

#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// Tells the user of their uncommitted changes, or refuses them. Returns their paths.
Strings check_uncommitted(Workspace& workspace, const Snapshot& listing, Strings modified);

/// Refuses a work tree that cannot be given to an agent, or that is in the middle of something.
void check_work_tree(const Workspace& workspace);

/// Tells the user what a revert could not bring back.
void tell_uncovered(Workspace& workspace, const Snapshot& snapshot);

} // namespace git_sandbox
