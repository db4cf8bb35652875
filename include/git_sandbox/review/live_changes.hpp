#pragma once

#include "git_sandbox/journal/inputs.hpp"

namespace git_sandbox {

/// Throws an Error for a live run whose files this machine cannot see.
void require_files_here(const Run& run);

/// What a live run has changed so far, in the tree and in the agent's worktrees. Nothing is recorded.
std::vector<Change> live_changes(const Repository& repository, const RunInputs& inputs, const Run& run,
                                 bool with_ignored);

} // namespace git_sandbox
