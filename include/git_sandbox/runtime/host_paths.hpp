#pragma once

#include "git_sandbox/runtime/engine.hpp"

namespace git_sandbox {

/// Throws an Error for a host path that is, holds, or lies in an engine's socket, the user's keys, or our own state.
void refuse_sensitive_path(const fs::path& path, const Engine& engine, const Settings& settings);

/// The run.mounts setting, checked, and read-only.
std::vector<Mount> extra_mounts(const Engine& engine, const Settings& settings, const fs::path& work_tree);

} // namespace git_sandbox
