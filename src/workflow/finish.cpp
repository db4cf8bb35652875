#include "git_sandbox/workflow/finish.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/container/transfer.hpp"
#include "git_sandbox/workflow/review.hpp"
#include "git_sandbox/workflow/set_aside.hpp"
#include "git_sandbox/workflow/tree_view.hpp"
#include "reclaim.hpp"

namespace git_sandbox {

namespace {

void note_mask_edits(const Run& run, const RunSetup& setup, RunEvents& events)
{
    for (std::size_t i = 0; i < setup.masked.size(); ++i) {
        ::chmod(mask_file(run.folder(), i).c_str(), 0600);
        const auto edited = mask_file(run.folder(), i);
        const auto original = original_mask_file(run.folder(), i);
        if (identity_of(edited).size != identity_of(original).size || read_file(edited) != read_file(original))
            events.risks.push_back(
                {setup.masked[i], "mask-edited",
                 fmt::format(
                     "the agent edited its mask, and your file is unchanged; `git sandbox diff {} --ignored` shows the edit",
                     run.record.id),
                 false});
    }
}

void import_histories(const Workspace& workspace, const Run& run, const RunSetup& setup, RunEvents& events)
{
    const auto& repositories = run.before().repositories;
    for (std::size_t i = 0; i < repositories.size(); ++i) {
        const auto& state = repositories[i];
        const auto git = workspace.repository.git_at(state.prefix);
        if (!git || !fs::exists(private_git_dir(run.folder(), i)))
            continue;
        // A nested repository may have runs of its own, with the same numbers.
        ImportOptions options{private_git_dir(run.folder(), i),
                              i == 0 ? run.ref() : fmt::format("refs/sandbox/outer/{}", run.record.id)};
        for (const auto& path : setup.masked)
            if (is_within(path, state.prefix))
                options.masked.emplace_back(trim(std::string_view(path).substr(state.prefix.size()), "/"));
        auto history = import_history(*git, state, options);
        if (!history)
            continue;
        if (!history->problem.empty())
            events.risks.push_back(
                {join_path(state.prefix, ".git"), "commits-withheld",
                 fmt::format("the agent's commits were not imported: {}. Its git directory is kept in {}",
                             history->problem, options.private_git_dir.string())});
        events.histories.push_back(std::move(*history));
    }
}

void remove_leftovers(const Run& run, const RunEvents& events)
{
    Strings names{"in", "tree", "stop", "allowed"};
    if (std::ranges::all_of(events.histories, [](const AgentHistory& history) { return history.problem.empty(); }))
        names.emplace_back("git");
    for (const auto& name : names) {
        try {
            remove_tree(run.folder() / name);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): a file of root's in there costs only disk space
        }
    }
}

void offer_review(const Workspace& workspace, const Run& run)
{
    workspace.user.warn(fmt::format("run {} ({}) was interrupted; its container is stopped, and it changed {}",
                                    run.record.id, run.record.agent, counted(run.record.changed_files, "file")),
                        run.record.state == RunState::undecided
                            ? fmt::format("see and decide with `git sandbox review {}`", run.record.id)
                            : "");
}

void recover(Workspace& workspace, Run& run)
{
    if (run.record.state == RunState::undecided) {
        workspace.runs.end(run, RunState::undecided);
        return offer_review(workspace, run);
    }
    const auto setup = run.setup();
    if (run.record.kind == RunRecord::Kind::container ? setup.container.empty() : !run.has_snapshot("before"))
        return workspace.runs.erase(run);
    if (run.record.kind == RunRecord::Kind::snapshot)
        return workspace.runs.end(run, RunState::open);

    workspace.settle_on(run);
    if (run.record.kind == RunRecord::Kind::restore) {
        Capture(workspace, workspace.repository.root(), &run.before()).store(run, "after");
        workspace.runs.end(run, RunState::kept);
        return workspace.user.warn(
            fmt::format("the last {} was interrupted", run.record.agent),
            fmt::format("run it again to finish it; the tree as it was before is in {}", run.ref("before")));
    }

    RunEvents events{.notes = {"git-sandbox was interrupted, and finished this run afterwards"}};
    try {
        const auto engine = Engine::find(setup.engine);
        if (!setup.transfers.empty() && !run.has_snapshot("after") &&
            capture(engine.command({"container", "inspect", setup.container})).status == 0) {
            capture(engine.command({"kill", setup.container}));
            fetch_mounts(engine, setup.container, setup.transfers);
        }
        engine.remove_container(setup.container);
    } catch (const Error& failure) {
        if (!setup.transfers.empty())
            throw;
        events.notes.push_back(
            fmt::format("{}, so it could not confirm that the container {} is gone", failure.what(), setup.container));
    }
    // The container is set up beside the snapshot, and the agent starts only after both.
    if (!run.has_snapshot("before")) {
        remove_mount_points(workspace.repository.root(), setup.mount_points, false);
        return workspace.runs.erase(run);
    }
    workspace.runs.end(run, record_result(workspace, run, events));
    offer_review(workspace, run);
}

} // namespace

RunState record_result(Workspace& workspace, Run& run, RunEvents events)
{
    workspace.settle_on(run);
    const auto setup = run.setup();
    if (!run.has_snapshot("after")) {
        const auto earlier = run.events();
        events.set_aside = earlier.set_aside;
        std::ranges::copy_if(earlier.risks, std::back_inserter(events.risks),
                             [](const Risk& risk) { return risk.kind == "set-aside" || risk.kind == "foreign-owner"; });

        const auto tree = run.record.is_isolated ? run.copy_folder() : workspace.repository.root();
        ::chmod(tree.c_str(), setup.root_permissions);
        remove_mount_points(tree, setup.mount_points, run.record.is_isolated);
        auto capture = reclaim_tree(workspace, run, tree, events);
        if (set_aside_exits(workspace, run, tree, capture->listing, events))
            capture = std::make_unique<Capture>(workspace, tree, &run.before());
        import_histories(workspace, run, setup, events);
        note_mask_edits(run, setup, events);
        run.save(events);
        capture->store(run, "after");
    } else {
        events = run.events();
    }
    const auto review = review_run(workspace, run);
    remove_leftovers(run, events);
    const bool did_nothing =
        review.files.empty() && run.changes().empty() && events.histories.empty() && events.risks.empty();
    return did_nothing ? RunState::unchanged : RunState::undecided;
}

void recover_abandoned_runs(Workspace& workspace)
{
    for (auto& run : workspace.runs.claim_abandoned()) {
        // Its own, so that the run's settings are not those of the command that found it.
        Workspace own(workspace.repository.git(), {}, workspace.user);
        try {
            recover(own, run);
        } catch (const std::exception& failure) {
            workspace.user.warn(
                fmt::format("run {} was interrupted, and cannot be finished yet: {}", run.record.id, failure.what()),
                fmt::format("the tree as it was before is in {}; each command tries again", run.ref("before")));
        }
    }
}

} // namespace git_sandbox
