#pragma once

#include "git_sandbox/base/paths.hpp"

namespace git_sandbox {

/// Empty where the variable is not set.
std::string environment(const std::string& name);
fs::path home_folder();
/// As it was when the program started.
unsigned users_umask();
/// Our folders under the XDG base directories.
fs::path config_folder();
fs::path cache_folder();
fs::path state_folder();
/// Expands a leading "~/".
fs::path expand_home(std::string_view path);
bool is_installed(const std::string& program);

} // namespace git_sandbox
