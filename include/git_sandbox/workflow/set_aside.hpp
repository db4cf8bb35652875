#pragma once

#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// Moves out of the tree whatever git on the host would run, and puts back what was there. True where it moved any.
bool set_aside_exits(const Workspace& workspace, const Run& run, const fs::path& tree, const Snapshot& listing,
                     RunEvents& events);

/// Puts the set-aside files below these paths in the work tree, and returns them.
Strings restore_set_aside(Workspace& workspace, const Run& run, const Strings& paths);

} // namespace git_sandbox
