#pragma once

#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

/// Brings a value to the type of the key's default. Returns what was expected where that cannot be done, else "".
std::string normalise_value(const std::string& key, const Json& usual, Json& value);
/// The entries of the allow-list that a value of this key makes.
Strings hosts_allowed_by(const std::string& key, const Json& value);
/// True for lists that grow with each layer.
bool adds_up(const std::string& key);
/// False for every key that is not known to be harmless, so a new key needs trust until it is listed.
bool is_at_least_as_tight(const std::string& key, const Json& value, const Json& current);

} // namespace git_sandbox
