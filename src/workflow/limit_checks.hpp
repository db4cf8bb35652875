#pragma once

#include "git_sandbox/workflow/sandbox.hpp"

namespace git_sandbox {

/// The "name=value" words of a message from the container's init.
std::map<std::string, std::string> fields_of(std::string_view message);

/// Throws NotStarted for a limit that the engine says it cannot apply, and that the user has not waived.
void require_supported_limits(const Sandbox& sandbox);
/// The same for a limit or profile that is not in force as seen from inside.
void require_observed_limits(const Sandbox& sandbox, const std::map<std::string, std::string>& observed);

/// A sentence for each limit that was hit.
Strings limits_hit(const Limits& limits, const std::map<std::string, std::uint64_t>& usage);

} // namespace git_sandbox
