#pragma once

#include "git_sandbox/config/settings.hpp"
#include "git_sandbox/repo/repository.hpp"
#include "git_sandbox/repo/snapshot.hpp"

namespace git_sandbox {

/// Dependency folders that do not exist yet, and that git would ignore.
Strings expected_dependency_folders(const Repository& repository, const Snapshot& surveyed,
                                    const Settings::Snapshot& settings);

} // namespace git_sandbox
