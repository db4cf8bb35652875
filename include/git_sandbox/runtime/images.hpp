#pragma once

#include "git_sandbox/runtime/backend.hpp"

namespace git_sandbox {

/// Asks npm for the newest version of the named agent, or of each, and builds the image with those. Returns
/// "PACKAGE VERSION" for each.
Strings update_agents(const Settings& settings, const std::string& only, User& user);

/// Builds a cluster's images with the local engine, and pushes them: the one for `run`, `shell` and tests, and the
/// agent's where one is given. Returns their names.
Strings push_images(const Settings& settings, const Agent* agent, User& user);

/// Says so where the host has a later version of the agent than the image.
void tell_if_outdated(const Backend& backend, const Agent& agent, User& user);

/// Removes the images that these settings do not lead to, and returns their tags.
Strings prune_unused_images(const Settings& settings);

/// False for one that its first use would install.
bool is_installed(const Engine& engine, const Settings& settings, const Agent& agent);

} // namespace git_sandbox
