#pragma once

#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

/// For a run that was still live when a release before format 3 was interrupted. Its agent wrote straight to the work
/// tree, or to a folder on the host, so that is its result. This takes the second snapshot.
void take_older_runs_result(const Repository& repository, Journal& journal, const RunInputs& inputs, Run& run,
                            RunEvents events, User& user);

/// The empty folders and files that such a run made to mount on.
void remove_mount_points(const Repository& repository, const Run& run);

} // namespace git_sandbox
