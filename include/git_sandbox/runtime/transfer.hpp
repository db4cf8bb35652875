#pragma once

#include "git_sandbox/runtime/engine.hpp"

namespace git_sandbox {

/// For an engine that cannot see our files: copies each bind mount's source into a created container.
void send_mounts(const Engine& engine, const std::string& container, const std::vector<Mount>& mounts);

/// Replaces the source of each read-write mount with what the stopped container has there.
void fetch_mounts(const Engine& engine, const std::string& container, const std::vector<Mount>& mounts);

} // namespace git_sandbox
