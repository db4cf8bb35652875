#pragma once

#include "git_sandbox/decide/decided.hpp"
#include "git_sandbox/journal/transaction.hpp"

namespace git_sandbox {

/// Puts the set-aside files below these paths in the work tree.
Decided restore_set_aside(Transaction& transaction, const RunInputs& inputs, const Strings& paths);

} // namespace git_sandbox
