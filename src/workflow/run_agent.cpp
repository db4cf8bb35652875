#include "git_sandbox/workflow/run_agent.hpp"

#include "agent_home.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/repo/modified_paths.hpp"
#include "git_sandbox/repo/store_contents.hpp"
#include "git_sandbox/workflow/agent_login.hpp"
#include "git_sandbox/workflow/finish.hpp"
#include "git_sandbox/workflow/run_log.hpp"
#include "git_sandbox/workflow/tree_checks.hpp"
#include "git_sandbox/workflow/tree_view.hpp"
#include "stop_conditions.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

/// One launch in the making.
class Preparation {
public:
    Preparation(Workspace& workspace, const RunRequest& request, Sandbox::Build build)
        : workspace_(workspace), request_(request),
          agent_(workspace.settings().agents.contains(request.name) ? &workspace.settings().agents.at(request.name)
                                                                    : nullptr)
    {
        check_work_tree(workspace);
        if (!workspace.settings().withheld.empty())
            workspace.user.warn(fmt::format("{} is not trusted, so these are not applied: {}", repository_config_name,
                                            join_some(workspace.settings().withheld, 5)),
                                "see what it asks for with `git sandbox trust`");
        if (agent_ != nullptr)
            login_ = require_login(workspace.settings(), *agent_, request.arguments);
        sandbox = Sandbox::prepare(workspace.settings(), agent_, workspace.user, build);
        is_isolated = sandbox.settings.run.isolate || !sandbox.engine.sees_our_files;
    }

    /// Checks the tree and scans it.
    void screen()
    {
        // Beside a live run the tree is in an agent's hands, and only what was there before it can be trusted.
        neighbour_ = workspace_.live_run_in_tree();
        if (neighbour_ && !neighbour_->has_snapshot("before"))
            neighbour_.reset();

        capture.emplace(workspace_, workspace_.repository.root(), neighbour_ ? &neighbour_->before() : nullptr);
        setup.prefix = workspace_.prefix();
        setup.uncommitted = check_uncommitted(workspace_, capture->listing,
                                              modified_paths(workspace_.repository.git(), capture->listing));
        masks = screen_secrets(workspace_, *capture);
    }

    /// Makes the private git directories, masks and inbox in `folder`, and the launch that uses them.
    void assemble(const Snapshot& snapshot, const fs::path& tree, const fs::path& folder, std::string_view purpose)
    {
        const auto& settings = sandbox.settings;
        view = TreeView::build(workspace_, sandbox, snapshot, masks, {tree, folder, settings.run.read_only});
        launch = {.spec = sandbox.spec(purpose, folder / "in"),
                  .inbox = folder / "in",
                  .live_allow_file = folder / "allowed",
                  .publishes_ports = true};
        auto& spec = launch.spec;
        append(spec.mounts, view.mounts);
        place_in_tree(workspace_, setup.prefix, spec);
        launch.streams = request_.streams.value_or(Process::Streams{});
        spec.input = choose_input();
        tell_about_container();

        if (agent_ == nullptr) {
            if (request_.name == "shell")
                spec.command = {"bash"};
        } else {
            spec.command = agent_->command;
            add_variables(agent_->env, spec);
            append(spec.command, connect_to_model(sandbox, *agent_, login_, launch, workspace_.user));
            // Some agents refuse a flag that is given twice.
            if (settings.run.yolo &&
                !std::ranges::any_of(agent_->yolo, [&](const auto& flag) { return has(request_.arguments, flag); }))
                append(spec.command, agent_->yolo);
            hand_in_agent_files(*agent_, capture.value().scanner(), launch.inbox);
        }
        append(spec.command, request_.arguments);

        setup.engine = settings.container.engine;
        setup.container = spec.name;
        setup.image = spec.image;
        setup.mount_points = view.mount_points;
        setup.guarded = view.guarded;
        setup.has_terminal = spec.input == ContainerSpec::Input::terminal;
        setup.root_permissions = static_cast<unsigned>(fs::status(workspace_.repository.root()).permissions());
        if (!sandbox.engine.sees_our_files)
            setup.transfers = spec.mounts;
        for (const auto& mask : masks)
            setup.masked.push_back(mask.first);
    }

    Sandbox sandbox;
    bool is_isolated = false;
    std::optional<Capture> capture;
    Masks masks;
    RunSetup setup;
    TreeView view;
    Launch launch;

private:
    ContainerSpec::Input choose_input() const
    {
        const bool types = ::isatty(launch.streams.input) == 1;
        if (types && ::isatty(launch.streams.output) == 1)
            return ContainerSpec::Input::terminal;
        // As in `git sandbox claude -p … | jq`. An agent that found a pipe there would wait for its end.
        return types && agent_ != nullptr ? ContainerSpec::Input::none : ContainerSpec::Input::pipe;
    }

    void tell_about_container() const
    {
        auto& user = workspace_.user;
        user.tell("sandbox", sandbox.describe());
        if (is_isolated)
            user.tell("isolated", sandbox.engine.sees_our_files
                                      ? "the agent works on a copy"
                                      : "the engine cannot see this machine's files, so a copy travels there and back");
        if (!view.dependency_folders.empty())
            user.tell("volumes", "installs stay in the sandbox: " + join_some(view.dependency_folders));
        if (sandbox.engine.agent_ids().first == 0)
            user.tell("user",
                      "root in the container, since the engine cannot map `agent` onto the owner of your files");
        if (sandbox.settings.network.mode == NetworkMode::bridge)
            user.tell(
                "network",
                "bridge is open: the agent can send your code anywhere, and reach your local network and this host's services");
    }

    Workspace& workspace_;
    const RunRequest& request_;
    const Agent* agent_;
    std::optional<Login> login_;
    std::optional<Run> neighbour_;
};

/// Snapshots the tree and sets the container up. Whatever fails here leaves no trace.
void set_up(Workspace& workspace, Preparation& plan, Run& run)
{
    run.record.is_isolated = plan.is_isolated;
    run.record.is_in_tree = !plan.is_isolated;
    run.save();
    start_run_log(run.folder() / "log");
    auto& capture = plan.capture.value();
    // Once the engine has the terminal, Ctrl-C no longer reaches us, so only a quick snapshot waits until then.
    constexpr std::uint64_t quick_size = std::uint64_t{8} << 20U;
    const bool is_put_off = !plan.is_isolated && unstored_size(capture.listing) <= quick_size;
    const auto& before = is_put_off ? capture.listing : capture.store(run, "before");
    workspace.user.tell("snapshot", run.ref("before"));
    tell_uncovered(workspace, before);

    const auto tree = plan.is_isolated ? run.copy_folder() : workspace.repository.root();
    std::optional<Snapshot> copy;
    if (plan.is_isolated) {
        workspace.user.working_on("copying the work tree");
        copy = copy_tree(workspace.repository, before, plan.masks, tree);
    }
    plan.assemble(before, tree, run.folder(), std::to_string(run.record.id));
    if (copy)
        run.save_snapshot("before", std::move(*copy));
    run.save(plan.setup);
    plan.view.make_mount_points(tree);

    if (is_put_off)
        plan.launch.while_engine_starts = [&] {
            capture.store(run, "before");
            workspace.user.working_on("starting the container");
        };
    plan.launch.reason_to_kill = [&view = plan.view, tree] { return view.breach(tree); };
    plan.launch.reason_to_stop = StopConditions(plan.sandbox, run, tree);
}

} // namespace

Run run_agent(Workspace& workspace, const RunRequest& request)
{
    if (const auto neighbour = workspace.live_run_in_tree(); neighbour && neighbour->has_snapshot("before"))
        workspace.settle_on(*neighbour);
    Preparation plan(workspace, request, Sandbox::Build::if_missing);
    std::optional<FileLock> tree_lock;
    if (!plan.is_isolated)
        tree_lock.emplace(workspace.lock_tree());
    plan.screen();

    auto run = begin_run(workspace, RunRecord::Kind::container, request.name);
    const auto leave_no_trace = [&] {
        if (!plan.is_isolated)
            remove_mount_points(workspace.repository.root(), plan.setup.mount_points, false);
        workspace.runs.erase(run);
    };
    std::optional<FileLock> turn;
    try {
        set_up(workspace, plan, run);
        turn = wait_for_turn_with_volumes(workspace);
    } catch (const std::exception&) {
        leave_no_trace();
        throw;
    }
    workspace.user.working_on("starting the container");
    plan.launch.on_step = [&](std::string_view step) { workspace.user.working_on(step); };
    plan.launch.on_start = [&] {
        turn.reset();
        workspace.user.run_starts(run.record.id);
    };
    auto state = RunState::undecided;
    plan.launch.on_end = [&](const LaunchResult& result) {
        // The run's own folder is below the top, which the agent can have made unreadable.
        if (!plan.is_isolated)
            ::chmod(workspace.repository.root().c_str(), plan.setup.root_permissions);
        run.record.exit_code = result.exit_code;
        state =
            record_result(workspace, run, {.notes = result.notes, .network = result.network, .usage = result.usage});
        // The engine may still be passing the agent's output on, to a pager perhaps.
        workspace.user.working_on("");
    };
    try {
        run_container(plan.sandbox, plan.launch);
    } catch (const NotStarted&) {
        leave_no_trace();
        throw;
    }
    workspace.runs.end(run, state);
    return run;
}

DryRun plan_run(Workspace& workspace, const RunRequest& request)
{
    Preparation plan(workspace, request, Sandbox::Build::never);
    plan.screen();
    const TempFolder folder(workspace.repository.sandbox_folder());
    plan.assemble(plan.capture.value().listing, plan.is_isolated ? folder.path() / "tree" : workspace.repository.root(),
                  folder.path(), "dry");
    return {plan.sandbox.engine.program, plan.sandbox.image, launch_command(plan.sandbox, plan.launch).arguments};
}

Run take_snapshot(Workspace& workspace)
{
    check_work_tree(workspace);
    const auto tree_lock = workspace.lock_tree();
    Capture capture(workspace, workspace.repository.root(), nullptr);
    auto run = begin_run(workspace, RunRecord::Kind::snapshot, "snapshot");
    tell_uncovered(workspace, capture.store(run, "before"));
    workspace.runs.end(run, RunState::open);
    return run;
}

} // namespace git_sandbox
