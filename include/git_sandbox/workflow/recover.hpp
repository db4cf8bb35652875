#pragma once

#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// Finishes the runs whose process is gone, and tells the user of each.
void recover_abandoned_runs(Workspace& workspace);

} // namespace git_sandbox
