#pragma once

#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// All that follows the container: takes the tree back from the agent, snapshots it, and reviews it.
/// Returns the state to end the run in. After a crash at any point it can be run again.
RunState record_result(Workspace& workspace, Run& run, RunEvents events);

} // namespace git_sandbox
