#pragma once

#include "git_sandbox/repo/adopt.hpp"
#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

struct Restored {
    std::size_t files = 0;
    /// The run that undoes this one. 0 where the work tree was not touched.
    unsigned undo_run = 0;
    Strings unrecoverable;
    /// The run's commits are still on the branch, because of newer or pushed ones.
    bool branch_stays = false;
};

/// Undoes the run: its files, and what its decisions did to HEAD and the index. Later edits are kept by a merge.
/// On a conflict it throws an Error that names the files, having changed nothing.
Restored revert_run(Workspace& workspace, Run& run);
Restored revert_paths(Workspace& workspace, Run& run, const Strings& paths);
/// Undoes part of the run. Each change leads from the run's result to what is to stay of it.
Restored turn_down(Workspace& workspace, Run& run, const std::vector<Change>& changes);

/// Merges an isolated run's files into the work tree. The caller holds the tree's lock.
Restored bring_into_tree(Workspace& workspace, Run& run);

struct Kept {
    Restored files;
    /// By repository.
    std::map<std::string, Adoption> adoptions;
};

/// Leaves the result in the work tree, bringing it there first if it is isolated, and gives the agent's branches their
/// names.
Kept keep_run(Workspace& workspace, Run& run);
/// The branches alone. The caller holds the tree's lock, and records the step.
std::map<std::string, Adoption> adopt_histories(const Workspace& workspace, Run& run, AdoptHead top);

} // namespace git_sandbox
