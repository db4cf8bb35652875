#include "git_sandbox/run/recover.hpp"

#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/journal/transaction.hpp"
#include "git_sandbox/run/finish.hpp"
#include "git_sandbox/run/reopen_copy.hpp"
#include "git_sandbox/runtime/send_mounts.hpp"
#include "older_runs.hpp"

namespace git_sandbox {

namespace {

/// A copy of the repository has the record of the original's container, which may be at work.
bool is_of_another_repository(const Run& run, const RunSetup& setup)
{
    std::error_code gone;
    return !fs::equivalent(setup.folder, run.folder(), gone) && fs::exists(setup.folder, gone);
}

/// It ends by itself once its link is gone, so one that cannot be confirmed gone is only noted.
void remove_containers(const RunSetup& setup, RunEvents& events)
{
    try {
        const auto engine = Engine::find(setup.engine);
        for (const auto& service : setup.services)
            Container::named(engine, service)->remove();
        Container::named(engine, setup.container)->remove();
    } catch (const Error& failure) {
        events.notes.push_back({"interrupted/unconfirmed", "", {failure.what(), setup.container}});
    }
}

void take_result(const Repository& repository, Journal& journal, const RunInputs& inputs, Run& run, User& user)
{
    const auto setup = run.setup();
    RunEvents events{.notes = {{"interrupted"}}};
    fs::remove(reserve_file(run));
    if (is_of_another_repository(run, setup)) {
        events.notes.push_back({"interrupted/copied"});
        if (run.record.has_copy())
            return finish_without_copy(repository, inputs, run, events);
    }
    if (!run.record.has_copy()) {
        // On another machine, the container has the only copy of what followed the latest step.
        if (!member(load_json(run.folder() / "setup.json"), "transfers").empty())
            events.notes.push_back({"interrupted/result-inside", "", {setup.container}});
        return take_older_runs_result(repository, journal, inputs, run, std::move(events), user);
    }
    // A pod's copy goes with it, and a container's stays in its volume.
    const bool goes_with_it = is_cluster_address(setup.engine);
    if (!goes_with_it)
        remove_containers(setup, events);
    finish_from_copy(repository, inputs, run, events);
    if (goes_with_it)
        remove_containers(setup, events);
}

void recover(const Repository& repository, Journal& journal, Run& run, User& user)
{
    if (run.record.state == RunState::live) {
        user.working_on("finishing an interrupted run");
        const auto setup = run.setup();
        // The container is set up beside the snapshot, and the agent starts only after both.
        if (!run.has_view("before") || (run.record.kind == Operation::Kind::run && setup.container.empty()) ||
            (run.record.has_copy() && !fs::exists(started_file(run)))) {
            if (RunEvents unused; !setup.container.empty() && !is_of_another_repository(run, setup))
                remove_containers(setup, unused);
            remove_mount_points(repository, run);
            return journal.erase({run.record.id});
        }
        const auto inputs = RunInputs::of(repository, run);
        if (run.record.kind == Operation::Kind::run && !run.has_view("after"))
            take_result(repository, journal, inputs, run, user);
        if (run.record.kind == Operation::Kind::run)
            finish_run(repository, journal, inputs, run, user);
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
                fmt::format("each command tries again, and `git sandbox stop {}` ends it as of its latest step",
                            run.record.id));
        }
        user.working_on("");
    }
}

} // namespace git_sandbox
