#pragma once

#include "git_sandbox/base/user.hpp"
#include "git_sandbox/journal/inputs.hpp"

namespace git_sandbox {

/// Runs the project's tests on a copy of the result, in a fresh container, and notes the outcome in the review.
Review test_result(const Repository& repository, const RunInputs& inputs, const Run& run, const std::string& command,
                   User& user);

} // namespace git_sandbox
