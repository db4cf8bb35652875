#pragma once

#include "git_sandbox/base/json.hpp"

#include <map>

namespace git_sandbox {

/// The versions that a clue of config/tools.toml finds in a file. Throws an Error where the file is not of its format.
Strings versions_by_clue(const Json& clue, const std::string& path, const std::string& text);

/// The version of each tool that mise's or asdf's file lists, by the name that it has there.
std::map<std::string, std::string> listed_tools(const std::string& path, const std::string& text);

} // namespace git_sandbox
