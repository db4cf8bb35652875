#pragma once

#include "git_sandbox/decide/decided.hpp"
#include "git_sandbox/journal/transaction.hpp"

namespace git_sandbox {

/// Undoes the transaction's runs: their files, and what their decisions did to HEAD, the refs and the index. Other
/// edits are kept by a merge; or with `back_to`, the files that git does not ignore become as that run found them.
Decided revert_run(Transaction& transaction, const RunInputs& inputs, const Run* back_to = nullptr);

/// By branch, the commits that the revert of a run, a range or a decision would take off it now. Newest first.
std::map<std::string, std::vector<AgentHistory::Commit>> commits_leaving(const Repository& repository, const Run& run);

Decided revert_paths(Transaction& transaction, const RunInputs& inputs, const Strings& paths);

/// Whether the user has just seen the versions that a decision leads to. Others have to pass the gate.
enum class Seen : unsigned char { yes, no };

/// Undoes part of the run. Each change leads from the run's result to what is to stay of it.
Decided turn_down(Transaction& transaction, const RunInputs& inputs, const std::vector<Change>& changes,
                  const Strings& paths, Seen seen = Seen::yes);

/// The latest decision of this worktree that is in effect, and is not itself an undo.
Operation decision_to_undo(Journal& journal);

/// Takes all of a decision back, or throws an Error. The transaction is on the run that it decided.
Decided undo_decision(Transaction& transaction, const RunInputs& inputs, const Operation& decision);

/// The files that a revert would take from what the user committed on the host while the run was live.
Strings committed_meanwhile(const Repository& repository, const Run& run, const Strings& paths);

/// Takes back in `states` the decisions on these runs. One that was also on another run stays, for that one's sake.
void take_back_decisions(const Repository& repository, const std::vector<const Run*>& runs,
                         std::vector<GitState>& states, Decided& decided);

} // namespace git_sandbox
