#include "git_sandbox/run/run_agent.hpp"

#include "agent_launch.hpp"
#include "agent_worktrees.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/system.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/journal/transaction.hpp"
#include "git_sandbox/review/audit_trees.hpp"
#include "git_sandbox/run/disk_use.hpp"
#include "git_sandbox/run/finish.hpp"
#include "git_sandbox/run/installs.hpp"
#include "git_sandbox/run/step_watch.hpp"
#include "git_sandbox/run/tree_checks.hpp"
#include "git_sandbox/runtime/cluster_objects.hpp"
#include "git_sandbox/tree/store_contents.hpp"
#include "history_notice.hpp"
#include "loans.hpp"
#include "remask.hpp"
#include "screen_work_tree.hpp"
#include "shared_start.hpp"
#include "start_from.hpp"

#include <sys/stat.h>

namespace git_sandbox {

namespace {

RunSetup setup_of(const Repository& repository, const Run& run, const Backend& backend, const Launch& launch,
                  const TreeMounts& mounts, const Masks& masks)
{
    RunSetup setup{.folder = run.folder(),
                   .engine = backend.engine.is_cluster() ? backend.engine.cluster : backend.settings.container.engine,
                   .container = launch.spec.name,
                   .image = launch.spec.image,
                   .mount_points = mounts.mount_points,
                   .guarded = mounts.guarded,
                   .transfers = backend.engine.sees_our_files ? std::vector<Mount>{} : launch.spec.mounts,
                   .left_behind = launch.left_behind,
                   .root_permissions = static_cast<unsigned>(fs::status(repository.root()).permissions()),
                   .has_terminal = launch.spec.input == ContainerSpec::Input::terminal,
                   .install_folders = mounts.install_folders,
                   .services = service_containers(launch),
                   .start_folder = repository.prefix()};
    for (const auto& mask : masks)
        setup.masked.push_back(mask.first);
    return setup;
}

/// Makes the copy that the agent gets. From then on, the run's first view is that of the copy.
TreeMounts isolate(const Repository& repository, const Backend& backend, Run& run, const Masks& masks,
                   MountOptions options, User& user)
{
    user.working_on("copying the work tree");
    auto copy = copy_without_masked(repository, run.before(), masks, run.copy_folder(), Spare::take);
    options.owners.own = std::to_string(run.record.id);
    auto mounts = TreeMounts::plan(repository, backend, run.before(), masks, options);
    copy.save(run.view_file("before"));
    run.hold("before", std::move(copy));
    return mounts;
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
    Unstarted(const Repository& repository, Journal& journal, const Run& run)
        : repository_(repository), journal_(journal), run_(&run)
    {
    }

    Unstarted(const Unstarted&) = delete;
    Unstarted& operator=(const Unstarted&) = delete;

    ~Unstarted()
    {
        try {
            if (run_ != nullptr && !run_->record.is_isolated)
                remove_mount_points(repository_.root(), run_->setup().mount_points, false);
            if (run_ != nullptr)
                journal_.erase({run_->record.id});
        } catch (const std::exception& failure) {
            log_line("left for the next command", failure.what());
        }
    }

    void has_started() { run_ = nullptr; }

private:
    const Repository& repository_;
    Journal& journal_;
    const Run* run_;
};

} // namespace

Finished run_agent(const Repository& repository, Journal& journal, const RunInputs& inputs, const RunRequest& request,
                   User& user)
{
    const auto& settings = inputs.settings;
    const auto prepared = Prepared::check(repository.git(), settings, request, Backend::Build::if_missing, user);
    const auto& backend = prepared.backend;
    auto tree_lock = prepared.is_isolated ? nullptr : std::make_unique<FileLock>(lock_tree(repository, journal, user));
    if (tree_lock)
        require_no_live_run(journal);
    const auto* from = request.from;
    const auto* shared = from == nullptr ? request.shared : nullptr;
    auto [listing, screened] =
        from != nullptr     ? screen_result(repository, backend, *from, user)
        : shared != nullptr ? std::pair(shared->snapshot, shared->screened)
                            : screen_work_tree(repository, journal, inputs, backend, Backend::Build::if_missing, user);
    require_all_loans(settings, screened.screening.loans);
    const auto& masks = screened.screening.masks;
    auto history = request.follows ? HistoryNotice() : HistoryNotice(repository, inputs, listing);

    auto run = journal.begin(Operation::Kind::run, request.name,
                             {listing, prepared.is_isolated, from != nullptr ? &from->record : nullptr,
                              request.shared != nullptr ? request.shared->group : ""});
    Unstarted unstarted(repository, journal, run);
    inputs.save(run);
    tree_lock.reset();
    note_what_is_used(repository, backend, prepared.agent);
    start_run_log(run.folder() / "log");
    user.tell("snapshot", run.ref("before"));
    tell_what_is_not_kept(listing, settings.snapshot.ignored_limit, user);
    reserve_space(reserve_file(run),
                  std::min<std::uint64_t>(2 * room_for_records(listing), fs::space(run.folder()).available / 4));

    // Once the engine has the terminal, Ctrl-C no longer reaches us, so only a quick snapshot waits until then.
    constexpr std::uint64_t quick_size = std::uint64_t{8} << 20U;
    const bool is_put_off =
        !prepared.is_isolated && unstored_size(listing, settings.snapshot.ignored_limit) <= quick_size;
    const bool is_taken_now = !is_put_off && from == nullptr;
    if (shared != nullptr)
        keep_as_first_snapshot(repository, inputs, run, std::exchange(listing, {}));
    else if (is_taken_now)
        take_snapshot(repository, journal, inputs, run, "before", std::exchange(listing, {}), user);
    const auto& before = is_taken_now ? run.before() : listing;
    const auto tree = run.tree(repository);
    const MountOptions options{.tree = tree,
                               .folder = run.folder(),
                               .read_only = settings.run.read_only,
                               .scanner = &inputs.scanner(),
                               .needs_all_objects =
                                   !backend.engine.sees_our_files &&
                                   !journal.agent_worktrees(journal.worktree(), run.record.from).empty(),
                               .index = shared != nullptr ? shared->index() : ""};
    const auto mounts = from != nullptr        ? isolate_result(repository, inputs, backend, *from, run, options, user)
                        : prepared.is_isolated ? isolate(repository, backend, run, masks, options, user)
                                               : TreeMounts::plan(repository, backend, before, masks, options);
    const auto& start = prepared.is_isolated ? run.before() : before;
    screened.outdated_installs = outdated_installs(repository, start, mounts.install_folders);
    auto launch = agent_launch(repository, inputs, prepared, request, screened, mounts, run.folder(),
                               std::to_string(run.record.id), user);
    launch.pinned = [&] { return pinned_in(repository, run.before()); };
    const auto worktrees = settings.run.read_only ? std::vector<AgentWorktree>{}
                                                  : worktrees_to_restore(repository, journal, run, start, user);
    hand_in_worktrees(repository, worktrees, launch);
    auto setup = setup_of(repository, run, backend, launch, mounts, masks);
    setup.worktrees = worktrees;
    setup.arguments = request.arguments;
    run.save(setup);
    mounts.make_mount_points(tree);

    user.working_on("starting the container");
    StepWatch steps(repository, inputs, run, prepared.agent, text_mask(inputs, screened), launch);
    Session session(backend, launch);
    tell_about_ports(session.published(), user);
    if (is_put_off)
        take_snapshot(repository, journal, inputs, run, "before", std::move(listing), user);
    user.working_on(launch.services.empty() ? "starting the container" : "starting the services");
    session.wait_until_ready();
    history.tell_before_run(user);
    user.run_starts(run.record.id);
    unstarted.has_started();
    steps.start();
    session.release();
    auto outcome = session.wait();
    go_on_with_new_masks(repository, inputs, prepared, request, run, {mounts, launch, outcome}, user);
    steps.stop();

    // The run's own folder is below the top, which the agent can have made unreadable.
    ::chmod(tree.c_str(), setup.root_permissions);
    user.working_on("bringing the result back");
    session.fetch_result(outcome);
    run.record.exit_code = outcome.exit_code;
    auto review = finish_run(
        repository, journal, inputs, run,
        {.notes = outcome.notes, .network = outcome.network, .fetched = outcome.fetched, .usage = outcome.usage}, user);
    if (!prepared.is_isolated)
        note_installs(repository, run.view("after"), mounts.install_folders);
    // The engine may still be passing the agent's output on, to a pager perhaps.
    user.working_on("");
    session.wait_until_removed();
    const bool was_killed =
        outcome.exit_code > 128 || std::ranges::count(outcome.notes, "stopped", &Finding::family) > 0;
    if (setup.has_terminal && was_killed)
        user.take_terminal_back();
    journal.end(run);
    history.tell_after_run(user);
    return {std::move(run), std::move(review)};
}

DryRun plan_run(const Repository& repository, Journal& journal, const RunInputs& inputs, const RunRequest& request,
                User& user)
{
    const auto prepared = Prepared::check(repository.git(), inputs.settings, request, Backend::Build::never, user);
    const auto& backend = prepared.backend;
    const auto [listing, screened] =
        screen_work_tree(repository, journal, inputs, backend, Backend::Build::never, user);
    const TempFolder folder(repository.sandbox_folder());
    const auto mounts = TreeMounts::plan(repository, backend, listing, screened.screening.masks,
                                         {prepared.is_isolated ? folder.path() / "tree" : repository.root(),
                                          folder.path(),
                                          inputs.settings.run.read_only,
                                          {prepared.is_isolated ? "dry" : ""}});
    const auto launch =
        agent_launch(repository, inputs, prepared, request, screened, mounts, folder.path(), "dry", user);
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
    require_no_live_run(journal);
    auto listing = survey_work_tree(repository, journal, inputs, nullptr, user);
    auto run = journal.begin(Operation::Kind::snapshot, "snapshot", {listing});
    Unstarted unstarted(repository, journal, run);
    inputs.save(run);
    tell_what_is_not_kept(take_snapshot(repository, journal, inputs, run, "before", std::move(listing), user),
                          inputs.settings.snapshot.ignored_limit, user);
    unstarted.has_started();
    journal.end(run);
    return run;
}

} // namespace git_sandbox
