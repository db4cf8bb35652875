#pragma once

#include "git_sandbox/base/text.hpp"

namespace git_sandbox {

/// Runs the command line, and returns the exit status.
int dispatch(const std::string& program, const Strings& given);

} // namespace git_sandbox
