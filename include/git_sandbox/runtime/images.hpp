#pragma once

#include "git_sandbox/base/user.hpp"
#include "git_sandbox/config/settings.hpp"

namespace git_sandbox {

/// Asks npm for the newest version of each agent, and builds the image with those. Returns "PACKAGE VERSION" for each.
Strings update_agents(const Settings& settings, User& user);

/// Removes the images that these settings do not lead to, and returns their tags.
Strings prune_unused_images(const Settings& settings);

} // namespace git_sandbox
