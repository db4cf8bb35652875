#pragma once

#include <string>

namespace git_sandbox::guest {

/// The limits and confinement in force, and the tool store's id, as "name=value" words. What is not set is left out.
std::string observed_limits();
/// How often the limits were hit, and the peaks, in the same form.
std::string observed_usage();

} // namespace git_sandbox::guest
