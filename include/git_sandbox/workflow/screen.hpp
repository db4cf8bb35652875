#pragma once

#include "git_sandbox/workflow/capture.hpp"

namespace git_sandbox {

/// What the agent sees in place of each file, by path.
using Masks = std::map<std::string, std::string>;

/// Scans before a run, and does what secrets.mode says. Throws an Error for a secret that stops the run.
Masks screen_secrets(Workspace& workspace, Capture& capture);

} // namespace git_sandbox
