#pragma once

#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// Works out, and saves, what deserves a look in the run's result.
Review review_run(Workspace& workspace, Run& run);

/// A `snapshot` run's result is the tree as it is, so this takes it anew. Any other run is left alone.
void refresh_open_run(Workspace& workspace, Run& run);

/// Brings the saved review up to date: an open run's, or that of a revert, which gets one only on demand.
void update_review(Workspace& workspace, Run& run);

/// The changes that git would see. With `with_ignored`, the ignored files' too, and the agent's edits to masks.
std::vector<Change> visible_changes(const Workspace& workspace, const Run& run, bool with_ignored);

/// The added secrets that the user has not accepted.
std::vector<AddedSecret> unaccepted_secrets(Workspace& workspace, const Review& review);

} // namespace git_sandbox
