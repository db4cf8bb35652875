#include "git_sandbox/workflow/restore.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/repo/tree_writer.hpp"
#include "git_sandbox/repo/undo_git_state.hpp"
#include "git_sandbox/workflow/capture.hpp"
#include "git_sandbox/workflow/review.hpp"
#include "git_steps.hpp"

namespace git_sandbox {

namespace {

/// Merges changes into the work tree, as a run of its own, so that this too can be undone.
Restored change_tree(
    Workspace& workspace, const Run& about, const std::string& verb, const std::vector<Change>& changes,
    const std::function<void()>& then = [] {})
{
    const auto& repository = workspace.repository;
    repository.git().require_no_operation_under_way();
    // With the run's own snapshot as the base, a dependency folder that it made is seen into, and can be removed.
    Capture capture(workspace, repository.root(), about.record.is_isolated ? nullptr : &about.snapshot("after"));
    auto run = begin_run(workspace, RunRecord::Kind::restore, verb);
    const auto& now = capture.store(run, "before");
    const auto plan = plan_restore(repository, changes, now);
    if (!plan.conflicts.empty()) {
        workspace.runs.erase(run);
        throw Error(
            fmt::format("cannot {} run {}: it conflicts with later edits to {}. Nothing was changed", verb,
                        about.record.id, join_some(plan.conflicts, 20)),
            verb == "apply"
                ? fmt::format("put it on a branch and merge that: `git sandbox commit {} --branch NAME`",
                              about.record.id)
                : fmt::format(
                      "revert the other files by path, with `git sandbox revert {} -- PATH…`; the old versions are in {}",
                      about.record.id, about.ref("before")));
    }
    workspace.user.working_on("writing files");
    TreeWriter(repository, repository.root()).carry_out(plan);
    then();
    Capture(workspace, repository.root(), &now).store(run, "after");
    run.record.changed_files = static_cast<std::size_t>(
        std::ranges::count_if(plan.steps, [](const Change& step) { return step.of_content().has_value(); }));
    workspace.runs.end(run, RunState::kept);
    return {run.record.changed_files, run.record.id, plan.unrecoverable};
}

std::vector<Change> reversed(std::vector<Change> changes)
{
    for (auto& change : changes)
        change = change.reversed();
    return changes;
}

Restored turn_down_and(Workspace& workspace, Run& run, const std::vector<Change>& changes,
                       const std::function<void()>& then)
{
    const auto tree_lock = workspace.lock_tree();
    auto restored =
        run.record.is_in_tree ? change_tree(workspace, run, "revert", changes, then) : Restored{changes.size()};
    run.save_snapshot("result", with_changes(run.result(), changes));
    review_run(workspace, run);
    return restored;
}

} // namespace

Restored revert_run(Workspace& workspace, Run& run)
{
    Restored restored{run.record.changed_files};
    if (run.record.is_in_tree) {
        const auto tree_lock = workspace.lock_tree();
        bool is_undone = true;
        restored = change_tree(workspace, run, "revert", reversed(run.changes()),
                               [&] { is_undone = undo_git_steps(workspace, run); });
        restored.branch_stays = !is_undone;
    }
    run.record.is_in_tree = !run.record.is_isolated;
    run.record.history_adopted = false;
    workspace.runs.end(run, RunState::reverted);
    return restored;
}

Restored revert_paths(Workspace& workspace, Run& run, const Strings& paths)
{
    auto changes = reversed(run.changes());
    for (const auto& path : paths)
        if (std::ranges::none_of(changes, [&](const Change& change) { return is_within(change.path(), path); }))
            throw Error(fmt::format("run {} did not change {}", run.record.id, path),
                        fmt::format("`git sandbox show {}` lists what it changed", run.record.id));
    // A deleted folder above a chosen path has to come back with it.
    std::erase_if(changes, [&](const Change& change) {
        return std::ranges::none_of(paths, [&](const auto& path) {
            return is_within(change.path(), path) || (!change.before && is_within(path, change.path()));
        });
    });
    return turn_down_and(workspace, run, changes, [&] {
        if (run.record.kind != RunRecord::Kind::container)
            undo_index(workspace.repository.git(), run.before().repositories.front(),
                       run.snapshot("after").repositories.front(), paths);
    });
}

Restored turn_down(Workspace& workspace, Run& run, const std::vector<Change>& changes)
{
    return turn_down_and(workspace, run, changes, [] {});
}

Restored bring_into_tree(Workspace& workspace, Run& run)
{
    if (run.record.is_in_tree)
        return {};
    auto changes = run.changes();
    std::erase_if(changes, [](const Change& change) { return change.latest().standing == Entry::Standing::generated; });
    auto restored = change_tree(workspace, run, "apply", changes);
    run.record.is_in_tree = true;
    run.save();
    return restored;
}

std::map<std::string, Adoption> adopt_histories(const Workspace& workspace, Run& run, AdoptHead top)
{
    std::map<std::string, Adoption> adoptions;
    if (std::exchange(run.record.history_adopted, true))
        return adoptions;
    for (const auto& history : run.events().histories)
        if (const auto git = workspace.repository.git_at(history.prefix); git && history.problem.empty())
            adoptions[history.prefix] = adopt_history(*git, *run.before().repository(history.prefix), history,
                                                      history.prefix.empty() ? top : AdoptHead::follow,
                                                      fmt::format("sandbox/{}/", run.record.id));
    return adoptions;
}

Kept keep_run(Workspace& workspace, Run& run)
{
    const auto tree_lock = workspace.lock_tree();
    Kept kept{bring_into_tree(workspace, run)};
    if (!run.events().histories.empty() && !run.record.history_adopted)
        as_git_step(workspace, run, [&] { kept.adoptions = adopt_histories(workspace, run, AdoptHead::follow); });
    if (run.record.state != RunState::committed)
        workspace.runs.end(run, run.record.is_isolated ? RunState::applied : RunState::kept);
    return kept;
}

} // namespace git_sandbox
