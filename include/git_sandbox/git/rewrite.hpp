#pragma once

#include "git_sandbox/git/agent_history.hpp"

namespace git_sandbox {

/// One of the agent's commits, whose parents have been rewritten already.
struct Rewritable {
    ObjectId id;
    std::vector<ObjectId> old_parents;
    std::vector<ObjectId> parents;

    ObjectId first_parent() const { return parents.empty() ? ObjectId{} : parents.front(); }

    /// With this tree and the new parents, and all else as it was.
    ObjectId with_tree(const Git& git, const ObjectId& tree) const;
};

/// Replaces each commit, oldest first, by the one that `rewrite` returns; by its first parent, to drop it. Branches and
/// tags go along. Returns the new id of each.
std::map<ObjectId, ObjectId> rewrite_history(const Git& git, AgentHistory& history,
                                             const std::function<ObjectId(const Rewritable&)>& rewrite);

std::string message_of(const Git& git, const ObjectId& commit);

/// Those of the history's commits that lead to the tip, oldest first.
Strings commits_leading_to(const Git& git, const AgentHistory& history, const ObjectId& tip);
/// The commit on which they start, by first parents. It is the tip itself where that is none of them.
ObjectId fork_point(const Git& git, const AgentHistory& history, const ObjectId& tip);

/// Oldest first.
Strings commit_ids(const AgentHistory& history);

} // namespace git_sandbox
