#pragma once

#include "git_sandbox/decide/decided.hpp"

namespace git_sandbox {

/// Takes the transaction's run to one of its steps. An ended run is then undecided, with that step as its result and
/// the agent's commits until then. A live one has its files set, and gets a step that says so.
Decided rewind_run(Transaction& transaction, const RunInputs& inputs, unsigned step);

/// For a rewind of a live run, or the undo of one, whether or not the run has ended since.
Decided undo_live_rewind(Transaction& transaction, const RunInputs& inputs, const Operation& decision);

} // namespace git_sandbox
