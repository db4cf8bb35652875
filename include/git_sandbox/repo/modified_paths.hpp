#pragma once

#include "git_sandbox/repo/snapshot.hpp"

namespace git_sandbox {

/// Tracked paths that differ from HEAD, as `git status` has them.
Strings modified_paths(const Git& git, const Snapshot& surveyed);

} // namespace git_sandbox
