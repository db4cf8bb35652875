#pragma once

#include "git_sandbox/base/file_lock.hpp"
#include "git_sandbox/repo/repository.hpp"
#include "git_sandbox/repo/snapshot.hpp"
#include "git_sandbox/workflow/run_record.hpp"

namespace git_sandbox {

/// One run's folder under `.git/sandbox/runs`.
class Run {
public:
    Run(fs::path folder, RunRecord initial) : record(std::move(initial)), folder_(std::move(folder)) {}

    Run(Run&&) = default;
    Run& operator=(Run&&) = default;
    ~Run();

    const fs::path& folder() const { return folder_; }

    std::string ref(std::string_view name = {}) const;

    /// Where an isolated run's copy is.
    fs::path copy_folder() const { return folder_ / "tree"; }

    void save() const { save_json(folder_ / "run.json", record); }

    RunSetup setup() const { return load<RunSetup>("setup.json"); }

    RunEvents events() const { return load<RunEvents>("events.json"); }

    Review review() const { return load<Review>("review.json"); }

    bool has_review() const { return fs::exists(folder_ / "review.json"); }

    void save(const RunSetup& setup) const { save_json(folder_ / "setup.json", setup); }

    void save(const RunEvents& events) const { save_json(folder_ / "events.json", events); }

    void save(const Review& review) const { save_json(folder_ / "review.json", review); }

    /// "before", "after", "result", or a git step. Each is read once.
    const Snapshot& snapshot(const std::string& name) const;

    bool has_snapshot(const std::string& name) const { return fs::exists(snapshot_file(name)); }

    fs::path snapshot_file(const std::string& name) const { return folder_ / (name + ".snapshot"); }

    const Snapshot& save_snapshot(const std::string& name, Snapshot snapshot);
    /// For one that is in its file already.
    const Snapshot& hold_snapshot(const std::string& name, Snapshot snapshot);

    const Snapshot& before() const { return snapshot("before"); }

    /// `after`, less what the user has turned down since.
    const Snapshot& result() const { return snapshot(has_snapshot("result") ? "result" : "after"); }

    std::vector<Change> changes() const { return changes_between(before(), result()); }

    RunRecord record;
    /// Held while this process is the one that runs or finishes it.
    std::optional<FileLock> liveness;

private:
    template <typename Part>
    Part load(const char* name) const
    {
        const auto stored = load_json(folder_ / name);
        return stored.is_null() ? Part{} : stored.get<Part>();
    }

    fs::path folder_;
    mutable std::map<std::string, Snapshot> snapshots_;
};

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
