#pragma once

#include "git_sandbox/workflow/capture.hpp"

namespace git_sandbox {

/// What the agent sees in place of each file, by path.
using Masks = std::map<std::string, std::string>;

/// Scans before a run, and does what secrets.mode says. Throws an Error for a secret that stops the run.
Masks screen_secrets(Workspace& workspace, Capture& capture);

/// Tells the user of their uncommitted changes, or refuses them. Returns their paths.
Strings check_uncommitted(Workspace& workspace, const Snapshot& listing, Strings modified);

/// Refuses a work tree that cannot be given to an agent, or that is in the middle of something.
void check_work_tree(const Workspace& workspace);

/// Tells the user what a revert could not bring back.
void tell_uncovered(Workspace& workspace, const Snapshot& snapshot);

} // namespace git_sandbox
