#pragma once

#include "git_sandbox/workflow/run.hpp"

namespace git_sandbox {

/// The runs of a repository, across its worktrees.
class RunStore {
public:
    explicit RunStore(const Repository& repository);

    Run begin(RunRecord::Kind kind, const std::string& agent) const;
    /// Saves the run in its new state, and lets go of it.
    void end(Run& run, RunState state) const;

    /// Has the next command in this worktree tell the user of the run.
    void ask_for_review(const Run& run) const { write_file(marker(run.record.id), ""); }

    /// Removes its folder and its refs.
    void erase(Run& run) const;

    /// Newest first.
    std::vector<RunRecord> all() const;
    std::optional<Run> find(unsigned id) const;
    /// The newest in this worktree that passes the test.
    std::optional<Run> latest(const std::function<bool(const RunRecord&)>& wanted) const;
    /// Those that are marked live, whether or not their process still is.
    std::vector<Run> live() const;
    /// Those of this worktree whose process is gone. The caller now holds them.
    std::vector<Run> claim_abandoned() const;

    bool is_running(const Run& run) const
    {
        return fs::exists(marker(run.record.id)) && !FileLock::try_take(marker(run.record.id));
    }

    /// Returns when the run's process has let go of it.
    void wait_for(const Run& run) const;
    /// No run begins while this is held.
    FileLock hold_new_runs() const;

    const std::string& worktree() const { return worktree_; }

private:
    std::vector<unsigned> ids_in(const char* folder) const;

    fs::path marker(unsigned id) const { return folder_ / "live" / std::to_string(id); }

    const Repository& repository_;
    fs::path folder_;
    std::string worktree_;
};

} // namespace git_sandbox
