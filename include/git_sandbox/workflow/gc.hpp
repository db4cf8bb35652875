#pragma once

#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

struct Pruned {
    std::vector<unsigned> runs;
    std::uint64_t bytes = 0;
};

/// Removes decided runs past gc.keep_runs or gc.keep_days, then the private contents that no run needs.
/// A run that is undecided, or that holds set-aside files or withheld commits, always stays.
Pruned prune_runs(Workspace& workspace, bool dry_run);

} // namespace git_sandbox
