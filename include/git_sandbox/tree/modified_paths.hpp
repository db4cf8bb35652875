#pragma once

#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// Tracked paths that differ from HEAD, as `git status` has them.
Strings modified_paths(const Git& git, const View& surveyed);

} // namespace git_sandbox
