#pragma once

#include "git_sandbox/workflow/restore.hpp"

namespace git_sandbox {

struct CommitOptions {
    /// Called only where a new commit is needed, with a message to start from.
    std::function<std::string(const std::string& suggested)> message;
    /// One commit in place of the agent's own.
    bool squash = false;
    /// Commit the user's uncommitted edits too, where the agent's cannot be told from them.
    bool include_mine = false;
    /// A new branch to commit to. HEAD and the work tree then stay as they are.
    std::string branch;
};

struct Committed {
    /// None where there was nothing to commit.
    ObjectId commit;
    std::string branch;
    std::string subject;
    std::size_t files = 0;
    std::size_t kept_commits = 0;
    /// Changed files that are not this repository's to commit, or that git now ignores.
    Strings left_out;
    std::map<std::string, Adoption> adoptions;
};

/// Commits the run's result as it was reviewed, and leaves the user's own uncommitted work uncommitted.
Committed commit_run(Workspace& workspace, Run& run, const CommitOptions& options);

/// Why an unattended commit must not go ahead. Empty where it may.
Strings objections_to_commit(Workspace& workspace, const Run& run);

} // namespace git_sandbox
