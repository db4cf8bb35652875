#pragma once

#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

struct Pruned {
    std::vector<unsigned> runs;
    std::uint64_t bytes = 0;
};

/// Held by each command that may store contents, which no view names until it is done.
FileLock hold_store(const Repository& repository);

/// Removes decided runs past gc.keep_runs, gc.keep_days or gc.keep_size, each with its decisions, and then the private
/// contents that no view needs. A run that is undecided, or that holds set-aside files, withheld commits or an
/// uncommitted worktree, always stays. The caller must not hold the store.
Pruned prune_runs(const Repository& repository, Journal& journal, const Settings::Gc& limits, bool dry_run);

} // namespace git_sandbox
