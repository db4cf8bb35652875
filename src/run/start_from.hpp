#pragma once

#include "agent_launch.hpp"

namespace git_sandbox {

// For a run that starts from an ended one's result. Where the work tree does not have that one's changes, the new run
// includes them: its first view is the other's, so that its review has all that applying it would bring.

/// In place of the look at the work tree.
std::pair<View, Screened> screen_result(const Repository& repository, const Backend& backend, const Run& parent,
                                        User& user);

/// Makes the copy that the agent gets, and the run's first snapshot.
TreeMounts isolate_result(const Repository& repository, const RunInputs& inputs, const Backend& backend,
                          const Run& parent, Run& run, MountOptions options, User& user);

} // namespace git_sandbox
