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

} // namespace git_sandbox
