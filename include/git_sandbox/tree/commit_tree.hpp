#pragma once

#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

struct CommitTree {
    ObjectId tree;
    /// Files where the agent's edits overlap the user's uncommitted ones. The tree holds both.
    Strings inseparable;
};

/// The tree of `base` with the changes made to it, and without what else differed from `base` before them.
/// Contents go through the user's clean filters and line-ending rules. The real index is not touched.
CommitTree build_commit_tree(const Repository& repository, const ObjectId& base, const std::vector<Change>& changes,
                             const std::vector<IndexEntry>& overrides);

/// A three-way merge of commits or trees, which follows no rename. Where they overlap, it has theirs.
CommitTree merge_trees(const Repository& repository, const ObjectId& base, const ObjectId& ours,
                       const ObjectId& theirs);

bool signs_commits(const Git& git);

/// The repository, set to give a new commit this one's author. With none, as it is.
Git with_author_of(Git git, const ObjectId& commit);

/// A commit with the user's identity, signed where they sign.
ObjectId write_user_commit(const Git& git, const ObjectId& tree, const std::vector<ObjectId>& parents,
                           const std::string& message);

} // namespace git_sandbox
