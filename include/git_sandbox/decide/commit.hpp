#pragma once

#include "git_sandbox/decide/keep.hpp"

namespace git_sandbox {

struct CommitOptions {
    /// One commit in place of the agent's own.
    bool squash = false;
    /// Commit the user's uncommitted edits too, where the agent's cannot be told from them or its commits hold them.
    bool include_mine = false;
    /// A new branch to commit to. HEAD and the work tree then stay as they are.
    std::string branch;
};

/// The commit of a run's result as it was reviewed, which leaves the user's own uncommitted work uncommitted.
struct PlannedCommit {
    ObjectId tree;
    std::vector<ObjectId> parents;
    /// False where the agent's own commits hold it all, or there is nothing.
    bool is_needed = false;
    /// A suggestion, for the user and the hooks to replace.
    std::string message;
    std::size_t files = 0;
    /// Changed files that are not this repository's to commit, or that git now ignores.
    Strings left_out;

    std::string branch;
    /// HEAD as the plan found it.
    std::pair<std::string, ObjectId> head;
    Histories histories;
    AdoptHead adoption = AdoptHead::stay;
    bool keeps_commits = false;
    /// It is the commit of a merge or the like that is under way. A cherry-pick keeps its author.
    bool concludes = false;
    ObjectId author_of;
};

PlannedCommit plan_commit(Transaction& transaction, const RunInputs& inputs, const CommitOptions& options);

struct Committed : Decided {
    /// None where there was nothing to commit.
    ObjectId commit;
    std::string branch;
};

Committed commit_run(Transaction& transaction, const RunInputs& inputs, const PlannedCommit& plan);

/// Why an unattended commit must not go ahead. Empty where it may.
std::vector<Finding> objections_to_commit(const RunInputs& inputs, const Run& run, const Review& review);

} // namespace git_sandbox
