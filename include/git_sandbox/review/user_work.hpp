#pragma once

#include "git_sandbox/git/rewrite.hpp"
#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// The user's own uncommitted work that the agent's commits took along, as `git add -A` does.
class UserWork {
public:
    UserWork(const Repository& repository, const Git& git, const View& before, const AgentHistory& history);

    /// Within the repository. In the inseparable ones, the agent's edits overlap the user's.
    Strings paths;
    Strings inseparable;

    /// The same commits, branches and tags without it. A commit that held nothing else is dropped.
    AgentHistory taken_out() const;

private:
    const Git& git_;
    const AgentHistory& history_;
    /// For each version of a file that holds some, the version without it.
    std::map<std::pair<std::string, ObjectId>, IndexEntry> replacements_;
};

} // namespace git_sandbox
