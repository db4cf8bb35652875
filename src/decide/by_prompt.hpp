#pragma once

#include "git_sandbox/decide/commit.hpp"

namespace git_sandbox {

/// Splits the planned commit, which must be needed, into one for each prompt, with the prompt as its message.
void split_by_prompt(const Repository& repository, const Run& run, PlannedCommit& plan);

} // namespace git_sandbox
