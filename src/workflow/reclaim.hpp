#pragma once

#include "git_sandbox/workflow/capture.hpp"

namespace git_sandbox {

/// Surveys the tree after a run. What the agent left unreadable, or owned by root, is first made the user's again,
/// since it could be neither reviewed nor reverted. Files of another owner are noted as risks.
std::unique_ptr<Capture> reclaim_tree(Workspace& workspace, const Run& run, const fs::path& tree, RunEvents& events);

} // namespace git_sandbox
