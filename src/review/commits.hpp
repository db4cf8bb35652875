#pragma once

#include "git_sandbox/journal/inputs.hpp"

namespace git_sandbox {

/// Adds to the review all that a decision would take over with the agent's commits, and that the work tree does not
/// show: each ref, the user's own work in them, and the files of other branches, of stashes and of earlier commits.
void review_commits(const Repository& repository, const RunInputs& inputs, const Run& run,
                    const std::vector<Change>& changes, Review& review);

} // namespace git_sandbox
