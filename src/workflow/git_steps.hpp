#pragma once

#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// Does something that moves HEAD or the index, and records both ends in the run so that revert can undo it.
void as_git_step(const Workspace& workspace, Run& run, const std::function<void()>& step);

/// Undoes the run's steps, latest first; and, for a run with no container, what happened between its snapshots.
/// Returns false where a branch had to stay.
bool undo_git_steps(const Workspace& workspace, Run& run);

} // namespace git_sandbox
