#pragma once

#include "git_sandbox/git/git_state.hpp"

namespace git_sandbox {

/// What the agent did with git in one repository. Ids are hex.
struct AgentHistory {
    struct Commit {
        std::string id;
        std::string subject;
    };

    std::string prefix;
    /// Where it ended. The ref is empty for a detached HEAD.
    std::string head_ref;
    std::string head;
    /// The branches and tags that it made or moved.
    std::map<std::string, std::string> refs;
    /// Oldest first.
    Strings stashes;
    /// Newest first.
    std::vector<Commit> commits;
    /// Why nothing was imported, where that is so.
    std::string problem;
    /// It brought to an end, or gave up, what was unfinished when it began.
    bool concludes = false;

    bool has_same_refs(const AgentHistory& other) const
    {
        return std::tie(prefix, head_ref, head, refs, stashes) ==
               std::tie(other.prefix, other.head_ref, other.head, other.refs, other.stashes);
    }

    bool leaves_as_it_was(const GitState& before) const
    {
        return refs.empty() && stashes.empty() && !concludes && head_ref == before.head_ref &&
               ObjectId::from_hex(head) == before.head;
    }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AgentHistory::Commit, id, subject)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AgentHistory, prefix, head_ref, head, refs, stashes, commits, problem,
                                                concludes)

/// A linked worktree that the agent made. It exists only in the sandbox: between runs it is a tree and some files.
struct AgentWorktree {
    /// Its name in the git directory, and its absolute path in the container.
    std::string name;
    std::string path;
    std::string head_ref;
    std::string head;
    /// The commit that it is a change to.
    std::string base;
    /// Its files as `git add -A` would have them. Empty for one that has been removed.
    std::string tree;
    /// Within `.git/sandbox`: its other files, less dependency folders.
    std::string rest;

    /// Its own, or else the one that its commits get.
    std::string branch() const { return head_ref.empty() ? "refs/heads/worktree-" + name : head_ref; }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AgentWorktree, name, path, head_ref, head, base, tree, rest)

/// As the agent's git directory lists them, by name. Only the names, paths and heads are filled in.
std::vector<AgentWorktree> read_worktrees(const fs::path& private_git_dir);

/// As the agent's git directory has them now. Nothing is imported, so it has no commits.
AgentHistory read_agent_refs(const fs::path& private_git_dir, const GitState& before);
/// True while the agent's files are those of another branch, or of a commit on the way of a rebase or a bisect.
/// A branch that it has made from where it was is none of those.
bool has_other_history(const fs::path& private_git_dir, const GitState& before);
/// Its `core.hooksPath`, where that is a plain relative path. Else "".
std::string agents_hooks_path(const fs::path& private_git_dir);
/// An imported history, set back to what `read_agent_refs` once gave. A ref goes where its commit was not imported, as
/// one that the agent amended later was not.
AgentHistory history_as_at(const Git& git, const GitState& before, AgentHistory then);

struct ImportOptions {
    /// The agent's git directory. It is hostile data: git never runs in it, and no symlink in it is followed.
    fs::path private_git_dir;
    /// Such as "refs/sandbox/7".
    std::string ref_prefix;
    /// History that touches one of these is not imported.
    Strings masked;
};

/// Brings new commits into the real repository, by hashes computed anew. Nothing where the agent left git as it was.
std::optional<AgentHistory> import_history(const Git& git, const GitState& before, const ImportOptions& options);

/// Lines for `git rev-list --stdin` that leave out all that these refs lead to.
std::string without_known(const GitState& before);

/// Imports the commit that a file of the agent's git directory names, and that is a child of `known`. No ref leads to
/// it. None where there is no such file. Throws an Error for one that cannot be imported.
ObjectId import_commit(const Git& git, const ImportOptions& options, const std::string& file, const ObjectId& known);

/// Those of a range, in lines for `git rev-list --stdin`. Newest first.
std::vector<AgentHistory::Commit> list_commits(const Git& git, const std::string& range);

} // namespace git_sandbox
