#pragma once

#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

/// What config/packages.toml says of an ecosystem, or null.
const Json& known(const std::string& ecosystem, const char* key);

/// A file that declares dependencies, and that there is no reader for.
bool is_unread_manifest(std::string_view path);

} // namespace git_sandbox
