#pragma once

#include "git_sandbox/base/text.hpp"

namespace git_sandbox {

/// Runs the command line, less the program's name, and returns the exit status.
int dispatch(const Strings& words);

} // namespace git_sandbox
