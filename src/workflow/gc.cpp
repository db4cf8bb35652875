#include "git_sandbox/workflow/gc.hpp"

#include "git_sandbox/base/units.hpp"

#include <set>

namespace git_sandbox {

namespace {

bool is_decided(const RunRecord& record)
{
    return record.state != RunState::live && record.state != RunState::undecided && record.state != RunState::open;
}

bool holds_unseen_work(const Run& run)
{
    std::error_code missing;
    return run.record.state != RunState::reverted &&
           (fs::exists(run.folder() / "git") || (!fs::is_empty(run.folder() / "aside", missing) && !missing));
}

std::set<ObjectId> contents_in_use(const Workspace& workspace)
{
    std::set<ObjectId> ids;
    for (const auto& record : workspace.runs.all())
        for (const auto& file : fs::directory_iterator(workspace.runs.find(record.id).value().folder()))
            if (file.path().extension() == ".snapshot")
                for (const auto& entry : Snapshot::load(file.path()).entries)
                    if (entry.storage == Entry::Storage::private_store)
                        ids.insert(entry.id);
    return ids;
}

} // namespace

Pruned prune_runs(Workspace& workspace, bool dry_run)
{
    const auto& limits = workspace.settings().gc;
    workspace.user.working_on("pruning runs");
    const auto no_new_runs = workspace.runs.hold_new_runs();
    Pruned pruned;
    unsigned kept = 0;
    for (const auto& record : workspace.runs.all()) {
        auto run = workspace.runs.find(record.id).value();
        if (!is_decided(record) || holds_unseen_work(run))
            continue;
        if (kept < limits.keep_runs && unix_time() - record.ended < std::int64_t{limits.keep_days} * 86400) {
            ++kept;
            continue;
        }
        pruned.runs.push_back(record.id);
        if (!dry_run)
            workspace.runs.erase(run);
    }
    // A live run may have stored contents that no snapshot names yet.
    if (!dry_run && workspace.runs.live().empty())
        pruned.bytes = workspace.repository.store().keep_only(contents_in_use(workspace));
    return pruned;
}

} // namespace git_sandbox
