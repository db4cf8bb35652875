#pragma once

#include "git_sandbox/git/git.hpp"

namespace git_sandbox {

/// Adds the pre-commit and pre-push scans beside whatever hooks there are. Returns the hooks' folder.
fs::path install_hooks(const Git& git);
fs::path uninstall_hooks(const Git& git);
bool has_hook_installed(const Git& git, const std::string& hook);

inline constexpr std::array our_hooks{"pre-commit", "pre-push"};

} // namespace git_sandbox
