#pragma once

#include "git_sandbox/journal/run.hpp"
#include "git_sandbox/tree/survey.hpp"

namespace git_sandbox {

/// Lists the tree after a run. What the agent left unreadable, or owned by root, is first made the user's again,
/// since it could be neither reviewed nor reverted. Files of another owner are noted as risks.
View reclaim_tree(const Repository& repository, const Run& run, const SurveyOptions& options, RunEvents& events);

} // namespace git_sandbox
