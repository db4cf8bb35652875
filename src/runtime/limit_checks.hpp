#pragma once

#include "git_sandbox/runtime/backend.hpp"

namespace git_sandbox {

/// The "name=value" words of a message from the container's init.
std::map<std::string, std::string> fields_of(std::string_view message);

/// Throws an Error for a limit that the engine says it cannot apply, and that the user has not waived.
void require_supported_limits(const Backend& backend);
/// The same for a limit or profile that is not in force as seen from inside.
void require_observed_limits(const Backend& backend, const std::map<std::string, std::string>& observed);

std::vector<Finding> limits_hit(const Limits& limits, const std::map<std::string, std::uint64_t>& usage);

} // namespace git_sandbox
