#pragma once

#include "git_sandbox/base/json.hpp"

#include <map>

namespace git_sandbox {

/// The line on which each dotted key stands.
using KeyLines = std::map<std::string, unsigned>;

/// TOML as a JSON value, so that one set of accessors serves every format. Throws an Error that starts "line N: ".
Json parse_toml(std::string_view text, KeyLines* key_lines = nullptr);
/// The way back. TOML has no null, so those are left out.
std::string format_toml(const Json& table);

} // namespace git_sandbox
