#pragma once

#include "git_sandbox/decide/adopt.hpp"
#include "git_sandbox/decide/decided.hpp"
#include "git_sandbox/journal/transaction.hpp"

namespace git_sandbox {

/// Leaves the result in the work tree, bringing it there first if it is isolated, and gives the agent's branches their
/// names.
Decided keep_run(Transaction& transaction, const RunInputs& inputs);

/// The agent's histories as they are to reach the branches.
struct Histories {
    std::vector<AgentHistory> all;
    /// Paths of the user's own work: taken out of them, left in by consent, and where that is still to be asked.
    Strings taken_out;
    Strings left_in;
    Strings inseparable;

    enum class Mine : unsigned char { ask, take_out, leave_in };
    static Histories of(Transaction& transaction, Mine mine);

    const AgentHistory* top() const { return !all.empty() && all.front().prefix.empty() ? all.data() : nullptr; }
};

/// The view as it is now. For an isolated run, `decided` gets what brings its result into it.
const View& begin_keeping(Transaction& transaction, const RunInputs& inputs, Decided& decided);

/// Adopts each history, unless an earlier decision has. The indexes are left for advance_indexes.
void adopt_histories(Transaction& transaction, const Histories& histories, AdoptHead top, std::vector<GitState>& states,
                     Decided& decided);
void advance_indexes(const Repository& repository, const View& now, std::vector<GitState>& states);

} // namespace git_sandbox
