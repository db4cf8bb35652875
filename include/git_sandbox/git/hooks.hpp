#pragma once

#include "git_sandbox/git/git.hpp"

namespace git_sandbox {

/// Where git on the host looks for this repository's hooks.
fs::path hooks_folder(const Git& git, const std::vector<Git::Setting>& config);

/// The paths in the work tree that git on the host reads as config or executes: hook folders, includes, the scripts
/// that config and hooks name, and the files of an installed hook manager. They need not exist.
Strings paths_git_runs(const fs::path& root, const Git& git, const std::vector<Git::Setting>& config);

} // namespace git_sandbox
