#pragma once

#include "git_sandbox/journal/held.hpp"
#include "git_sandbox/journal/inputs.hpp"

namespace git_sandbox {

/// The paths that git on the host runs, in all of these repositories.
Strings guarded_paths(const Repository& repository, const std::vector<GitState>& states);

/// Which of the agent's changes must not reach the work tree before the user has seen them, and why. All that the
/// exchange writes there has passed this. `copy` is a view with the changes made. A check that fails holds them all.
std::map<std::string, Hold> reasons_to_hold(const Repository& repository, const RunInputs& inputs,
                                            const RunSetup& setup, const View& copy,
                                            const std::vector<Change>& changes);

} // namespace git_sandbox
