#include "git_sandbox/workflow/tree_checks.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/repo/store_contents.hpp"

namespace git_sandbox {

Strings check_uncommitted(Workspace& workspace, const Snapshot& listing, Strings modified)
{
    if (listing.repositories.front().has_conflicts)
        throw Error("the index has unresolved conflicts", "resolve them and `git add` the files first");
    for (const auto& entry : listing.entries)
        if (entry.has_content() && entry.standing == Entry::Standing::untracked)
            modified.push_back(entry.path);
    sort_unique(modified);
    const auto count = counted(modified.size(), "uncommitted change");
    if (!modified.empty() && workspace.settings().run.refuse_dirty)
        throw Error(fmt::format("the work tree has {}: {}", count, join_some(modified)),
                    "commit or stash them, or use `--dirty keep` to have them kept apart from the agent's");
    workspace.user.tell("tree", modified.empty() ? "clean" : count + ", kept apart from the agent's");
    return modified;
}

void check_work_tree(const Workspace& workspace)
{
    const auto& git = workspace.repository.git();
    if (relative_within(fs::weakly_canonical(home_folder()), git.work_tree))
        throw Error(fmt::format("the work tree is {}, so the agent would have your whole home directory",
                                git.work_tree.string()),
                    "run it in a project's own repository");
    for (const auto& folder : {git.git_dir, git.common_dir})
        if (const auto inside = relative_within(folder, git.work_tree); inside && !is_within(*inside, ".git"))
            throw Error(fmt::format("the git directory {} is inside the work tree, where the agent could write to it",
                                    folder.string()),
                        "move it to .git, or out of the tree");
    if (fs::is_symlink(git.work_tree / ".git"))
        throw Error(".git is a symlink, which the agent could point elsewhere",
                    "replace it with a file that says `gitdir: PATH`");
    git.require_no_operation_under_way();
}

void tell_uncovered(Workspace& workspace, const Snapshot& snapshot)
{
    const auto left_out = files_past_limit(snapshot, workspace.settings().snapshot.ignored_limit);
    Strings folders;
    Strings files;
    for (const auto& entry : snapshot.entries) {
        const bool is_generated = entry.standing == Entry::Standing::generated;
        if (is_generated && entry.kind == Entry::Kind::folder &&
            (folders.empty() || !entry.path.starts_with(folders.back())))
            folders.push_back(entry.path + "/");
        else if (!is_generated && (entry.has(Entry::unreadable) || std::ranges::binary_search(left_out, &entry)))
            files.push_back(entry.path);
    }
    if (!files.empty())
        workspace.user.tell("snapshot", "revert cannot bring back (unreadable, or past snapshot.ignored_limit): " +
                                            join_some(files));
    if (!folders.empty())
        workspace.user.tell("snapshot", "build output is watched, but not kept: " + join_some(folders));
}

} // namespace git_sandbox
