#pragma once

#include "git_sandbox/config/settings.hpp"
#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// Dependency folders that do not exist yet, and that git would ignore.
Strings expected_dependency_folders(const Repository& repository, const View& surveyed,
                                    const Settings::Storage& settings);

} // namespace git_sandbox
