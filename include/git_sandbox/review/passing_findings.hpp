#pragma once

#include "git_sandbox/journal/timeline.hpp"

namespace git_sandbox {

/// What a step added and the run's end does not have: secrets, and files that run on the host. Each is named once, at
/// the step where it first appeared.
std::vector<Finding> passing_findings(const Run& run, const Review& at_end);

} // namespace git_sandbox
