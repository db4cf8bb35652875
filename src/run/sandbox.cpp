#include "sandbox.hpp"

#include "announce_held.hpp"
#include "git_sandbox/agent/mcp.hpp"
#include "git_sandbox/review/audit_trees.hpp"
#include "git_sandbox/review/gate.hpp"
#include "git_sandbox/run/finish.hpp"
#include "git_sandbox/run/reopen_copy.hpp"
#include "git_sandbox/run/tree_checks.hpp"
#include "git_sandbox/tree/store_contents.hpp"
#include "git_sandbox/upkeep/disk_use.hpp"
#include "launch/agent_worktrees.hpp"
#include "launch/container_hint.hpp"

#include <ranges>

namespace git_sandbox {
namespace {

RunSetup setup_of(const Part& part, const std::list<Part>& all, const Backend& backend, const Launch& launch)
{
    RunSetup setup{.folder = part.run.value().folder(),
                   .engine = backend.engine_address(),
                   .container = launch.spec.name,
                   .image = launch.spec.image,
                   .copy = part.copy.value().name(),
                   .guarded = guarded_paths(part.repository, part.start.listing.repositories),
                   .has_terminal = launch.spec.input == ContainerSpec::Input::terminal,
                   .services = service_containers(launch),
                   .start_folder = part.repository.prefix(),
                   .is_added = part.slot.number > 0};
    for (const auto& mask : part.start.checked.masking.masks)
        setup.masked.push_back(mask.first);
    for (const auto& other : all)
        if (&other != &part)
            setup.with.push_back(other.repository.root());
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

} // namespace

Sandbox::Sandbox(const Context& context, std::list<Part>& parts)
    : context_(context), parts_(parts),
      mounted_(own_.repository, own_.inputs, context.prepared.backend.engine, context.user),
      log_(conversation_log(context.prepared, own_.run.value().folder(), text_mask(own_.inputs, own_.start.checked))),
      launch_(make_launch()), steps_(own_.repository, own_.inputs, own_.run.value(), context.prepared.agent,
                                     text_mask(own_.inputs, own_.start.checked), launch_),
      session_(context.prepared.backend, launch_)
{
    tell_about_ports(session_.published(), context.user);
}

/// Claims a copy, and makes the agent's git directories. Returns the worktrees that the container starts with.
std::vector<AgentWorktree> Sandbox::prepare(Part& part)
{
    auto& run = part.run.value();
    auto& start = part.start;
    const auto& settings = part.inputs.settings;
    part.copy = Copy::for_run(part.repository, part.journal, run, part.from);
    part.inputs.save(run);
    note_what_is_used(part.repository, context_.prepared.backend, context_.prepared.agent);
    tell_what_is_lent(start.listing, settings.snapshot.ignored_limit, *part.user);
    reserve_space(reserve_file(run),
                  std::min<std::uint64_t>(2 * room_for_records(start.listing), fs::space(run.folder()).available / 4));

    auto worktrees = settings.run.read_only || &part != &own_
                         ? std::vector<AgentWorktree>{}
                         : worktrees_to_restore(part.repository, part.journal, run, start.listing, *part.user);
    start.git.add_needs_of(worktrees);
    start.git.hooks_path = part.copy->facts.hooks_path;
    start.git.slot = part.slot.number;
    part.git_dirs.emplace(part.repository, part.inputs, context_.prepared.backend.engine, start.listing,
                          start.checked.masking.masks, run.folder(), start.git, *part.user);
    return worktrees;
}

/// The run can be finished from what this saves.
Launch Sandbox::make_launch()
{
    const auto& [request, prepared, user] = context_;
    const auto& run = own_.run.value();
    start_run_log(run.folder() / "log");
    user.tell("snapshot", run.ref("before"));
    std::vector<AgentWorktree> worktrees;
    Borrowed borrowed{mounted_.mounts};
    for (auto& part : parts_) {
        append(worktrees, prepare(part));
        append(borrowed.mounts, part.git_dirs.value().borrowed.mounts);
        borrowed.has_hidden_secrets |= part.git_dirs.value().borrowed.has_hidden_secrets;
    }
    auto launch = agent_launch(own_.repository, own_.inputs, prepared, request, own_.start.checked, borrowed,
                               run.folder(), std::to_string(run.record.id), log_, user);
    if (request.is_from_launcher && ::isatty(STDIN_FILENO) == 0 &&
        own_.inputs.settings.secrets.mode != SecretsMode::warn)
        launch.streams.input = input_.emplace(whole_text_mask()).fd();
    launch.pinned = [this] {
        std::vector<Release> pinned;
        for (const auto& part : parts_)
            append(pinned, pinned_in(part.repository, View::load(part.run.value().view_file("start"))));
        return pinned;
    };
    hand_in_worktrees(own_.repository, worktrees, launch);
    add_containers(own_.repository, prepared.backend, &own_.copy.value(), launch, user);
    tell_about_containers(own_.repository, own_.inputs.settings, own_.start.listing, user);
    for (auto& part : parts_) {
        auto setup = setup_of(part, parts_, prepared.backend, launch);
        auto settings = part.inputs.settings;
        settings.run.read_only |= own_.inputs.settings.run.read_only;
        setup.volume =
            mount_copy(part.repository, settings, &part.copy.value(), parts_.size() > 1, part.slot, launch.spec);
        setup.worktrees = std::exchange(worktrees, {});
        setup.arguments = request.arguments;
        part.run.value().save(setup);
    }
    tell_about_outside_folders(own_.repository, own_.start.listing, launch.spec.mounts, user);
    return launch;
}

void Sandbox::fill_copies()
{
    for (auto& part : parts_)
        part.inherited = part.start.record(part.repository, part.journal, part.inputs, part.run.value(), *part.user);
    for (auto& part : parts_) {
        const auto& run = part.run.value();
        const auto with_inherited = part.inherited.empty() ? View{} : with_changes(run.before(), part.inherited);
        part.open.emplace(open_filled_copy(
            session_, part.repository, part.inputs, context_.prepared.backend, part.copy.value(), part.slot,
            {part.inherited.empty() ? run.before() : with_inherited, run.as_found(), run.folder()}, *part.user));
    }
}

MaskedInput::Mask Sandbox::whole_text_mask() const
{
    return
        [mask = text_mask(own_.inputs, own_.start.checked)](std::string_view text) { return mask(text, SIZE_MAX / 2); };
}

std::shared_ptr<void> Sandbox::serve_editor()
{
    const auto& prepared = context_.prepared;
    AcpFilter::Rules rules{prepared.agent->name};
    for (const auto& part : parts_)
        rules.roots.push_back(part.repository.root());
    rules.mask = whole_text_mask();
    rules.bring_server = [this, &prepared](const std::string& name, const Json& table) {
        const SetupCopier copier(prepared.setup, own_.inputs.scanner(), launch_, context_.user);
        return prepared.policy.names_all_servers(*prepared.agent)
                   ? Json()
                   : McpConnector{prepared.backend, prepared.setup, copier, log_, launch_, context_.user}
                         .connect_editors(name, table);
    };
    return context_.request.serve_editor(own_.run.value(), std::move(rules));
}

void Sandbox::let_agent_work()
{
    HeldList held(launch_, own_.open.value(), context_.user);
    std::list<Exchange> exchanges;
    std::vector<StepWatch::Other> others;
    for (auto& part : parts_) {
        auto& run = part.run.value();
        auto& exchange = exchanges.emplace_back(part.repository, part.inputs, run, &part.open.value());
        exchange.inherit(part.inherited);
        exchange.on_held = std::bind_front(&HeldList::update, &held, part.slot.place);
        part.unstarted.value().has_started();
        write_file(started_file(run), "");
        if (&part != &own_)
            others.push_back({Run(part.repository.sandbox_folder(), run.record), &exchange});
    }
    context_.user.run_starts(own_.run.value().record.id);
    steps_.send_more = [this] { mounted_.update(); };
    const auto watching = steps_.start(exchanges.front(), std::move(others));
    const auto editor = context_.request.serve_editor ? serve_editor() : nullptr;
    session_.release();

    const auto stop_steps = [&] {
        steps_.stop();
        for (const auto& part : parts_)
            fs::remove(reserve_file(part.run.value()));
    };
    const auto outcome = session_.wait([&] {
        stop_steps();
        auto exchange = exchanges.begin();
        for (auto& part : parts_) {
            try {
                exchange++->finish(part.run.value().progress().label, part.events);
            } catch (const Error& failure) {
                log_line("exchange", failure.what());
                part.events = {};
            }
        }
    });
    stop_steps();
    for (auto& part : parts_) {
        part.run.value().record.exit_code = outcome.exit_code;
        auto& events = part.events;
        std::tie(events.notes, events.network, events.fetched, events.usage) =
            std::tie(outcome.notes, outcome.network, outcome.fetched, outcome.usage);
        if (editor)
            close_requests(part.run.value());
    }
}

Review Sandbox::finish()
{
    auto& user = context_.user;
    user.working_on("bringing the result back");
    Review review;
    // The first comes last, since it waits for a decision where any of them does.
    auto others = OtherRuns::are_empty;
    for (auto& part : std::views::reverse(parts_)) {
        auto& run = part.run.value();
        part.git_dirs.reset();
        part.open.reset();
        part.copy.reset();
        if (!run.has_view("after"))
            finish_from_copy(part.repository, part.inputs, run, part.events);
        run.save(part.events);
        review = finish_run(part.repository, part.journal, part.inputs, run, *part.user, others);
        others = run.record.is_empty ? others : OtherRuns::may_have_changes;
    }
    // The engine may still be passing the agent's output on, to a pager perhaps.
    user.working_on("");
    session_.wait_until_removed();
    if (const auto& run = own_.run.value();
        run.setup().has_terminal && (run.record.exit_code > 128 || was_stopped(own_.events.notes)))
        user.take_terminal_back();
    for (auto& part : std::views::reverse(parts_))
        part.journal.end(part.run.value());
    return review;
}

} // namespace git_sandbox
