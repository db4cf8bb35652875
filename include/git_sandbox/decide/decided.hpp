#pragma once

#include "git_sandbox/decide/adopt.hpp"
#include "git_sandbox/journal/transaction.hpp"

namespace git_sandbox {

/// What came of a decision, for the user to be told.
struct Decided {
    Merge files;
    /// By repository.
    std::map<std::string, Adoption> adoptions;
    /// The user's own work in the agent's commits: what was taken out, or else what kept them off the branches.
    Strings taken_out;
    Strings inseparable;
    Strings edited_by_hooks;
    std::size_t signed_commits = 0;
    /// Refs that were taken back, and those that have been pushed or built upon and stay.
    Strings refs_taken_back;
    Strings refs_stayed;
    /// What a keep leaves for the user to finish.
    Unfinished unfinished;
};

/// Merges changes into the view that the transaction has surveyed, with all that the run's decisions have kept to draw
/// on. On a conflict it throws an Error that names the files.
Merge merge_into(Transaction& transaction, const View& now, const std::vector<Change>& changes,
                 MergeOptions options = {});

/// Surveys the tree as it is now. The run's own view of it is the base, so that the agent's edits to ignore rules
/// expose no file.
const View& survey_for(Transaction& transaction, const RunInputs& inputs);

/// Ends a transaction that gives the run another result: its present one with these changes.
void commit_with_result(Transaction& transaction, const std::vector<Change>& changes, Decided& decided,
                        std::vector<GitState> states);

} // namespace git_sandbox
