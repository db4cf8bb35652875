#include "git_sandbox/run/run_agent.hpp"

#include "agent_launch.hpp"
#include "agent_worktrees.hpp"
#include "announce_held.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/system.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/journal/transaction.hpp"
#include "git_sandbox/review/audit_trees.hpp"
#include "git_sandbox/review/gate.hpp"
#include "git_sandbox/review/loans.hpp"
#include "git_sandbox/run/disk_use.hpp"
#include "git_sandbox/run/finish.hpp"
#include "git_sandbox/run/installs.hpp"
#include "git_sandbox/run/reopen_copy.hpp"
#include "git_sandbox/run/step_watch.hpp"
#include "git_sandbox/run/tree_checks.hpp"
#include "git_sandbox/runtime/cluster_objects.hpp"
#include "git_sandbox/tree/store_contents.hpp"
#include "history_notice.hpp"
#include "shared_start.hpp"
#include "start.hpp"

#include <sys/stat.h>

namespace git_sandbox {

namespace {

RunSetup setup_of(const Repository& repository, const Run& run, const Backend& backend, const Launch& launch,
                  const Start& start, const Copy& copy)
{
    RunSetup setup{.folder = run.folder(),
                   .engine = backend.engine.is_cluster() ? backend.engine.cluster : backend.settings.container.engine,
                   .container = launch.spec.name,
                   .image = launch.spec.image,
                   .copy = copy.name(),
                   .volume = std::ranges::find(launch.spec.mounts, copy_path, &Mount::target)->source,
                   .guarded = guarded_paths(repository, start.listing.repositories),
                   .has_terminal = launch.spec.input == ContainerSpec::Input::terminal,
                   .services = service_containers(launch),
                   .start_folder = repository.prefix()};
    for (const auto& mask : start.screened.screening.masks)
        setup.masked.push_back(mask.first);
    return setup;
}

void tell_about_ports(const std::vector<Published>& ports, User& user)
{
    for (const auto& [asked, port] : ports) {
        if (port == asked.host)
            user.tell("ports", fmt::format("{} is at http://127.0.0.1:{}", asked.inside, port));
        else
            user.note(
                {"port-taken", "", {std::to_string(asked.host), std::to_string(asked.inside), std::to_string(port)}});
    }
}

/// A run that fails before its command starts leaves no trace.
class Unstarted {
public:
    Unstarted(Journal& journal, const Run& run) : journal_(journal), run_(&run) {}

    Unstarted(const Unstarted&) = delete;
    Unstarted& operator=(const Unstarted&) = delete;

    ~Unstarted()
    {
        try {
            if (run_ != nullptr)
                journal_.erase({run_->record.id});
        } catch (const std::exception& failure) {
            log_line("left for the next command", failure.what());
        }
    }

    void has_started() { run_ = nullptr; }

private:
    Journal& journal_;
    const Run* run_;
};

/// What every part of a run's way has.
struct Context {
    const Repository& repository;
    Journal& journal;
    const RunInputs& inputs;
    User& user;
};

Run begin(const Context& context, const RunRequest& request, const Prepared& prepared, const Start& start)
{
    require_all_loans(context.inputs.settings, start.screened.screening.loans);
    return context.journal.begin(Operation::Kind::run, request.name,
                                 {start.listing, prepared.is_isolated,
                                  request.from != nullptr ? &request.from->record : nullptr,
                                  request.shared != nullptr ? request.shared->group : ""});
}

/// The container of a run, and the folder that the copy has in its volume. The run can be finished from what it saves.
std::pair<Launch, std::string> launch_for(const Context& context, const RunRequest& request, const Prepared& prepared,
                                          const Run& run, Start& start, const Copy& copy)
{
    const auto& [repository, journal, inputs, user] = context;
    const auto& settings = inputs.settings;
    inputs.save(run);
    note_what_is_used(repository, prepared.backend, prepared.agent);
    start_run_log(run.folder() / "log");
    user.tell("snapshot", run.ref("before"));
    tell_what_is_lent(start.listing, settings.snapshot.ignored_limit, user);
    reserve_space(reserve_file(run),
                  std::min<std::uint64_t>(2 * room_for_records(start.listing), fs::space(run.folder()).available / 4));

    const auto worktrees = settings.run.read_only ? std::vector<AgentWorktree>{}
                                                  : worktrees_to_restore(repository, journal, run, start.listing, user);
    start.git.needs_all_objects = !worktrees.empty();
    start.git.hooks_path = copy.facts.hooks_path;
    const auto borrowed = make_git_dirs(repository, inputs, prepared.backend.engine, start.listing.repositories,
                                        start.screened.screening.masks, run.folder(), start.git);
    auto launch = agent_launch(repository, inputs, prepared, request, start.screened, borrowed, run.folder(),
                               std::to_string(run.record.id), user);
    launch.pinned = [&] { return pinned_in(context.repository, run.as_found()); };
    hand_in_worktrees(repository, worktrees, launch);
    auto folder_name = mount_copy(repository, settings, copy.name(), copy.source, settings.run.read_only, launch.spec);
    auto setup = setup_of(repository, run, prepared.backend, launch, start, copy);
    setup.worktrees = worktrees;
    setup.arguments = request.arguments;
    run.save(setup);
    return {std::move(launch), std::move(folder_name)};
}

/// Lets the agent work, until the last exchange is made. The run has no view `after` where that could not be.
RunEvents work(Session& session, Exchange& exchange, StepWatch& steps, Run& run, User& user)
{
    RunEvents events;
    write_file(started_file(run), "");
    user.run_starts(run.record.id);
    steps.start(exchange);
    session.release();
    const auto outcome = session.wait([&] {
        steps.stop();
        fs::remove(reserve_file(run));
        try {
            exchange.finish(run.progress().label, events);
        } catch (const Error& failure) {
            log_line("exchange", failure.what());
            events = {};
        }
    });
    steps.stop();
    fs::remove(reserve_file(run));
    run.record.exit_code = outcome.exit_code;
    std::tie(events.notes, events.network, events.fetched, events.usage) =
        std::tie(outcome.notes, outcome.network, outcome.fetched, outcome.usage);
    return events;
}

Finished finish(const Context& context, Session& session, Run run, RunEvents events)
{
    const auto& [repository, journal, inputs, user] = context;
    user.working_on("bringing the result back");
    if (!run.has_view("after"))
        finish_from_copy(repository, inputs, run, events);
    run.save(events);
    auto review = finish_run(repository, journal, inputs, run, user);
    // The engine may still be passing the agent's output on, to a pager perhaps.
    user.working_on("");
    session.wait_until_removed();
    if (run.setup().has_terminal &&
        (run.record.exit_code > 128 || std::ranges::count(events.notes, "stopped", &Finding::family) > 0))
        user.take_terminal_back();
    journal.end(run);
    return {std::move(run), std::move(review)};
}

} // namespace

Finished run_agent(const Repository& repository, Journal& journal, const RunInputs& inputs, const RunRequest& request,
                   User& user)
{
    const Context context{repository, journal, inputs, user};
    const auto prepared = Prepared::check(repository.git(), inputs.settings, request, Backend::Build::if_missing, user);
    auto start = Start::of(repository, journal, inputs, prepared.backend, request, user);
    HistoryNotice history(repository, inputs, request.follows ? nullptr : &start.listing);
    auto run = begin(context, request, prepared, start);
    Unstarted unstarted(journal, run);
    auto copy = std::optional(Copy::for_run(repository, journal, run, request.from));
    auto [launch, folder_name] = launch_for(context, request, prepared, run, start, *copy);

    StepWatch steps(repository, inputs, run, prepared.agent, text_mask(inputs, start.screened), launch);
    Session session(prepared.backend, launch);
    tell_about_ports(session.published(), user);
    auto [before, inherited] = start.record(repository, journal, inputs, run, user);
    user.working_on("starting the container");
    session.wait_until_ready();
    RunEvents events;
    {
        OpenCopy open(*copy, session.open_copy());
        fill_copy_in(session, repository, prepared.backend, open,
                     {inherited.empty() ? before : static_cast<const View&>(with_changes(before, inherited)),
                      run.as_found(),
                      run.folder(),
                      {},
                      folder_name},
                     user);
        Exchange exchange(repository, inputs, run.record, std::move(before), run.as_found(), &open);
        exchange.inherit(inherited);
        exchange.on_held = announcer_of_held(launch, open, user);
        history.tell_before_run(user);
        unstarted.has_started();
        events = work(session, exchange, steps, run, user);
    }
    copy.reset();
    auto finished = finish(context, session, std::move(run), std::move(events));
    history.tell_after_run(user);
    return finished;
}

DryRun plan_run(const Repository& repository, Journal& journal, const RunInputs& inputs, const RunRequest& request,
                User& user)
{
    const auto prepared = Prepared::check(repository.git(), inputs.settings, request, Backend::Build::never, user);
    const auto& backend = prepared.backend;
    const auto [listing, screened] = [&] {
        auto start = Start::of_work_tree(repository, journal, inputs, backend, Backend::Build::never, user);
        return std::pair(std::move(start.listing), std::move(start.screened));
    }();
    const TempFolder folder(repository.sandbox_folder());
    const auto borrowed = make_git_dirs(repository, inputs, backend.engine, listing.repositories,
                                        screened.screening.masks, folder.path(), {});
    auto launch = agent_launch(repository, inputs, prepared, request, screened, borrowed, folder.path(), "dry", user);
    mount_copy(repository, inputs.settings, "dry", "", inputs.settings.run.read_only, launch.spec);
    const auto spec = final_spec(backend, launch);
    const auto& engine = backend.engine;
    DryRun plan{
        engine.name(), backend.image,
        (engine.is_cluster() ? engine.command({"create", "--filename=-"}) : engine.run_command(spec)).arguments};
    if (engine.is_cluster())
        plan.objects = {{"apiVersion", "v1"},
                        {"kind", "List"},
                        {"items", {job_for(spec, engine.agent_ids().first), network_policy_for(spec, {})}}};
    for (const auto& [asked, version, place, failure] : screened.tools)
        plan.tools.push_back({asked.name, version.empty() ? asked.version : version, asked.from});
    return plan;
}

Run begin_snapshot_run(const Repository& repository, Journal& journal, const RunInputs& inputs, User& user)
{
    check_work_tree(repository.git());
    const auto tree_lock = lock_tree(repository, journal, user);
    auto listing = survey_work_tree(repository, journal, inputs, nullptr, user);
    auto run = journal.begin(Operation::Kind::snapshot, "snapshot", {listing});
    Unstarted unstarted(journal, run);
    inputs.save(run);
    tell_what_is_not_kept(take_snapshot(repository, journal, inputs, run, "before", std::move(listing), user),
                          inputs.settings.snapshot.ignored_limit, user);
    unstarted.has_started();
    journal.end(run);
    return run;
}

} // namespace git_sandbox
