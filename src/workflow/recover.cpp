#include "git_sandbox/workflow/recover.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/container/transfer.hpp"
#include "git_sandbox/workflow/capture.hpp"
#include "git_sandbox/workflow/finish.hpp"
#include "git_sandbox/workflow/tree_view.hpp"

namespace git_sandbox {

namespace {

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

    workspace.user.working_on("finishing an interrupted run");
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
        workspace.user.working_on("");
    }
}

} // namespace git_sandbox
