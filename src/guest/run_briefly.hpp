#pragma once

#include <string>
#include <vector>

namespace git_sandbox::guest {

/// Runs a program of the image's in a folder, and drops its output. False where it fails, or takes too long.
bool run_briefly(const std::string& folder, const std::vector<std::string>& command, int timeout_ms);

} // namespace git_sandbox::guest
