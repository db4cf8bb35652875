#pragma once

#include "git_sandbox/decide/decided.hpp"

namespace git_sandbox {

/// Takes the transaction's ended run to one of its steps. It is then undecided, with that step as its result and the
/// agent's commits until then.
Decided rewind_run(Transaction& transaction, const RunInputs& inputs, unsigned step);

/// A live run's own process moves its files, and adds a step that says so. This records that it has, for `undo`.
Decided record_live_rewind(Transaction& transaction, unsigned from, unsigned to, const Strings& paths);

/// For a rewind that was made while the run was live, or the undo of one, once the run has ended.
Decided undo_live_rewind(Transaction& transaction, const RunInputs& inputs, const Operation& decision);

} // namespace git_sandbox
