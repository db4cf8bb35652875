#pragma once

#include "git_sandbox/tree/entry.hpp"

namespace git_sandbox {

/// Lists all below a folder of the tree, sorted by path, on every core and through no symlink.
/// The top `.git` is left out, and a folder with one of the closed names is listed but not entered.
std::vector<Entry> walk(const fs::path& root, const std::string& folder, const Strings& closed_names);

} // namespace git_sandbox
