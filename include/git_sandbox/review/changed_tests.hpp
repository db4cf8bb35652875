#pragma once

#include "git_sandbox/journal/run.hpp"

namespace git_sandbox {

/// The paths among a run's changes that are tests, or decide what its test command does. Passing then shows less.
Strings changed_tests(const Repository& repository, const Run& run, const Review& review);

} // namespace git_sandbox
