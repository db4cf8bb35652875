#pragma once

#include "git_sandbox/base/files.hpp"
#include "git_sandbox/git/git.hpp"
#include "git_sandbox/git/unfinished.hpp"

namespace git_sandbox {

/// HEAD, refs and index of one repository in the work tree.
struct GitState {
    /// "" for the top repository, else the folder of a submodule or nested one.
    std::string prefix;
    /// Empty where HEAD is detached.
    std::string head_ref;
    /// None before the first commit.
    ObjectId head;
    /// Branches, tags and remote branches.
    std::map<std::string, ObjectId> refs;
    /// Oldest first.
    std::vector<ObjectId> stashes;
    SharedIndex index;
    Unfinished unfinished;
    /// The file that `index` was read from. None where the same file could give another answer later.
    FileIdentity index_file;

    static GitState read(const Git& git, const std::string& prefix);
    /// Takes the index over from an earlier state, where its file is provably the same. The clock is the file system's.
    static GitState read_again(const Git& git, const GitState& earlier, std::int64_t clock_ns);
    ObjectId ref(const std::string& name) const;
    /// None deletes it. HEAD goes along with its branch.
    void set_ref(const std::string& name, const ObjectId& id);
    const IndexEntry* staged(std::string_view path) const;
};

/// "main" for "refs/heads/main".
std::string short_name(const std::string& ref);
/// The branches that other worktrees have checked out.
Strings branches_in_use(const Git& git, const GitState& now);

} // namespace git_sandbox
