#include "git_sandbox/run/recover.hpp"

#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/journal/transaction.hpp"
#include "git_sandbox/run/finish.hpp"
#include "git_sandbox/run/mounts.hpp"
#include "git_sandbox/runtime/transfer.hpp"

namespace git_sandbox {

namespace {

/// A container ends by itself once its link is gone, so only one that is surely ours is touched: a copy of the
/// repository has the record of the original's, which may be at work.
void end_container(const Run& run, const RunSetup& setup, std::vector<Finding>& notes)
{
    // Format 1 did not record the folder, but the first thing that it sent to a remote engine was in it.
    const auto started_in = setup.folder.empty() && !setup.transfers.empty()
                                ? fs::path(setup.transfers.front().source).parent_path()
                                : fs::path(setup.folder);
    std::error_code gone;
    const bool is_here = fs::equivalent(started_in, run.folder(), gone);
    if (!is_here && fs::exists(started_in, gone))
        return notes.push_back({"interrupted/copied"});
    if (!is_here && setup.transfers.empty())
        return;
    try {
        const auto engine = Engine::find(setup.engine);
        for (const auto& service : setup.services)
            Container::named(engine, service)->remove();
        const auto container = Container::named(engine, setup.container);
        if (!setup.transfers.empty() && run.has_view("before") && !run.has_view("after")) {
            auto mounts = setup.transfers;
            for (auto& mount : mounts)
                if (const auto inside = relative_within(mount.source, started_in))
                    mount.source = run.folder() / *inside;
            append(notes, Transfer{mounts, setup.left_behind, run.folder()}.fetch_result(*container));
            fs::create_directories(run.copy_folder());
        }
        container->remove();
    } catch (const Error& failure) {
        // A cluster cleans up by itself, and keeps no files for a later try.
        if (!setup.transfers.empty() && !is_cluster_address(setup.engine))
            throw;
        notes.push_back({"interrupted/unconfirmed", "", {failure.what(), setup.container}});
    }
}

void recover(const Repository& repository, Journal& journal, Run& run, User& user)
{
    if (run.record.state == RunState::live) {
        user.working_on("finishing an interrupted run");
        const auto setup = run.setup();
        RunEvents events{.notes = {{"interrupted"}}};
        if (!setup.container.empty())
            end_container(run, setup, events.notes);
        // The container is set up beside the snapshot, and the agent starts only after both.
        if (!run.has_view("before") || (run.record.kind == Operation::Kind::run && setup.container.empty())) {
            if (!run.record.is_isolated)
                remove_mount_points(repository.root(), setup.mount_points, false);
            return journal.erase({run.record.id});
        }
        const auto inputs = RunInputs::of(repository, run);
        if (run.record.kind == Operation::Kind::run)
            finish_run(repository, journal, inputs, run, events, user);
        else if (run.record.is_decision()) // a revert of format 1, which was no transaction
            take_snapshot(repository, journal, inputs, run, "after",
                          survey_work_tree(repository, journal, inputs, &run.before(), user), user);
    }
    journal.end(run);
    const auto& record = run.record;
    if (record.is_decision())
        user.warn(fmt::format("the last {} was interrupted", record.agent), "run it again to finish it");
    else if (record.kind == Operation::Kind::run)
        user.warn(fmt::format("run {} ({}) was interrupted, and it changed {}", record.id, record.agent,
                              counted(record.changed_files, "file")),
                  record.state == RunState::undecided
                      ? fmt::format("see and decide with `git sandbox review {}`", record.id)
                      : "");
}

} // namespace

void recover_abandoned(const Repository& repository, Journal& journal, User& user)
{
    try {
        roll_back_abandoned(repository, journal, user);
    } catch (const std::exception& failure) {
        user.warn(fmt::format("a decision was interrupted, and cannot be rolled back yet: {}", failure.what()),
                  "each command tries again");
    }
    for (auto& run : journal.claim_abandoned()) {
        try {
            recover(repository, journal, run, user);
        } catch (const std::exception& failure) {
            user.warn(
                fmt::format("run {} was interrupted, and cannot be finished yet: {}", run.record.id, failure.what()),
                fmt::format("the tree as it was before is in {}; each command tries again", run.ref("before")));
        }
        user.working_on("");
    }
}

} // namespace git_sandbox
