#include "start_run.hpp"

#include "attempts/attempts.hpp"
#include "deciding/decisions.hpp"
#include "deciding/other_repositories.hpp"
#include "detach.hpp"
#include "editor/editor.hpp"
#include "git_sandbox/run/run_agent.hpp"
#include "git_sandbox/run/test_result.hpp"
#include "git_sandbox/upkeep/spent_copies.hpp"
#include "reports/report_file.hpp"
#include "reports/sentences.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int print_dry_run(Invocation& call, const RunRequest& request)
{
    const auto plan = plan_run(call.repository(), call.journal(), call.inputs(), request, call.terminal);
    Strings quoted;
    for (const auto& word : plan.command)
        quoted.push_back(shell_quote(word));
    Json report{{"engine", plan.engine},
                {"image", plan.image},
                {"command", plan.command},
                {"tools", Json::array()},
                {"services", Json::array()}};
    for (const auto& tool : plan.tools)
        report["tools"].push_back({{"name", tool.name}, {"version", tool.version}, {"from", tool.from}});
    for (const auto& service : call.inputs().settings.services)
        report["services"].push_back({{"name", service.name}, {"image", service.image}});
    if (!plan.objects.is_null())
        report["objects"] = plan.objects;
    if (!call.report(report))
        call.terminal.print_raw(plan.objects.is_null() ? Page(STDOUT_FILENO).line(join(quoted, " ")).text()
                                                       : format_json(plan.objects));
    return 0;
}

/// False where a hook has kept the agent's commits from their branch. An isolated run is kept apart until it is
/// applied.
bool keep(Invocation& call, const Run& run)
{
    try {
        if (run.record.is_in_tree)
            decide_keep(call, run, Asked::beforehand);
        else
            call.terminal.say(fmt::format(
                "Your work tree is untouched. `git sandbox apply {0}` brings the result in, and `git sandbox review {0}` shows it.",
                run.record.id));
        return true;
    } catch (const HookRefused& failure) {
        call.terminal.fail(failure.what(), failure.hint());
        call.terminal.say("The changes stay in the work tree, undecided, and the branches are as they were.");
        return false;
    }
}

bool needs_look(Invocation& call, const Run& run, const Review& review)
{
    const auto held = run.held();
    // An editor has shown the edits. Nothing else comes out unseen.
    if (call.arguments.has("--acp") && (!held.empty() || !run.events().histories.empty()))
        return true;
    const auto can_come_out = [&](const HeldFile& file) {
        // The review says whether such a file is serious.
        return file.reason == Hold::runs_on_host
                   ? std::ranges::count(review.audit.risks, file.path, &Finding::path) > 0
                   : has(std::array{Hold::none, Hold::ignored, Hold::agents_history}, file.reason);
    };
    return review.audit.has_serious() || !unaccepted_secrets(call.inputs(), review).empty() ||
           !std::ranges::all_of(held, can_come_out);
}

/// Those of all its repositories.
std::vector<Finding> all_objections(Invocation& call, const Run& run, const Review& review)
{
    auto all = objections_to_commit(call.inputs(), run, review);
    for (const auto& other : other_runs(call, run))
        for (const auto& objection :
             objections_to_commit(other.call->inputs(), other.run, other.call->review_of(other.run)))
            if (std::ranges::count(all, objection.kind, &Finding::kind) == 0)
                all.push_back(objection);
    return all;
}

/// Where nobody is there to look, only a run that needs no look is kept.
bool keep_unless_serious(Invocation& call, const Run& run, const Review& review)
{
    const bool needs_any =
        needs_look(call, run, review) || std::ranges::any_of(other_runs(call, run), [](const OtherRun& other) {
            return needs_look(*other.call, other.run, other.call->review_of(other.run));
        });
    if (!needs_any || !run.record.is_in_tree)
        return keep(call, run);
    call.terminal.say(
        fmt::format("Run {0} needs a look, and stays undecided: what is held stays held, and no branch has moved. "
                    "`git sandbox review {0}` shows it.",
                    run.record.id));
    return true;
}

/// False where it kept the changes instead.
bool commit_unattended(Invocation& call, const Run& run, const Review& review)
{
    try {
        Strings reasons;
        for (const auto& objection : all_objections(call, run, review))
            reasons.push_back(describe(objection));
        if (!reasons.empty())
            throw Error("not committed: " + join(reasons, "; "),
                        fmt::format("look with `git sandbox review {}`", run.record.id));
        decide_commit(call, run, {}, std::nullopt, Asked::beforehand);
        return true;
    } catch (const Error& failure) {
        call.terminal.fail(failure.what(), failure.hint());
    }
    // Not even the agent's own commits reach the branch.
    call.terminal.say(run.record.is_in_tree ? "The changes stay in the work tree, undecided."
                                            : "Your work tree is untouched, and the run is undecided.");
    return false;
}

/// Whether any of what `--fail-on` names has happened. It says which.
bool fails(Invocation& call, const Run& run, const Review& review)
{
    static const std::map<std::string, std::string> words{{"objection/tests", "test"},
                                                          {"objection/secret", "serious"},
                                                          {"objection/serious", "serious"},
                                                          {"objection/not-checked", "not-checked"}};
    Strings reasons;
    for (const auto& objection : all_objections(call, run, review))
        if (words.contains(objection.kind) && has(call.inputs().settings.run.fail_on, words.at(objection.kind)))
            reasons.push_back(describe(objection));
    if (!reasons.empty())
        call.terminal.fail(join(reasons, "; ") + " (--fail-on)", "");
    return !reasons.empty();
}

/// The agent has just printed a command of its own, which would run on the host.
void tell_how_to_resume(Invocation& call, const Run& run)
{
    const auto& agents = call.inputs().settings.agents;
    const auto conversation = run.conversation();
    const auto agent = agents.find(run.record.agent);
    if (agent == agents.end() || agent->second.resume.empty() || is_cluster_address(run.setup().engine) ||
        (conversation.id.empty() && !run.setup().has_terminal))
        return;
    Strings words{"git", "sandbox"};
    for (const auto& option : run_options())
        if (const auto given = call.arguments.options.find(option.long_name());
            given != call.arguments.options.end() && !option.key.empty() && option.key != "run.isolate")
            for (const auto& value : given->second)
                append(words, option.value.empty() ? Strings{given->first} : Strings{given->first, value});
    if (!run.record.is_in_tree)
        append(words, Strings{"--from", std::to_string(run.record.id)});
    words.push_back(run.record.agent);
    if (run.record.is_in_tree)
        append(words, resuming(agent->second, conversation, run.setup().arguments));
    std::ranges::transform(words, words.begin(), shell_quote);
    call.terminal.say("To go on with this conversation, in the sandbox: " + join(words, " "));
}

/// Returns the exit status.
int review_and_decide(Invocation& call, Run& run, Review& review)
{
    const bool needs_decision = run.record.state == RunState::undecided;
    if (needs_decision)
        call.use_inputs_of(run);
    const auto& settings = call.inputs().settings.run;
    const bool is_to_end = std::ranges::count(run.events().notes, "stopped/signal", &Finding::kind) > 0;
    if ((needs_decision || has(settings.fail_on, "test")) && !settings.test.empty() && !is_to_end)
        review = test_result(call.repository(), call.inputs(), run, settings.test, call.terminal);

    const auto events = run.events();
    const bool was_uneventful =
        !needs_decision && events.notes.empty() && events.risks.empty() &&
        std::ranges::all_of(events.fetched,
                            [](const Fetched& one) { return one.refusal.empty() || one.is_held_back; }) &&
        std::ranges::all_of(events.network, [](const HostTraffic& host) { return host.refused + host.failed == 0; });
    if ((!call.terminal.is_quiet || !was_uneventful) && call.arguments.format() != "json") {
        Page page(STDERR_FILENO);
        write_reviews(page, call, run, review, Detail::summary);
        call.terminal.print(page);
    }

    const bool asks = settings.on_exit == OnExit::ask && Terminal::is_interactive();
    const auto status = run.record.exit_code;
    // The run is left undecided, and the next command offers its review.
    if (events.was_hung_up() && needs_decision)
        call.journal().ask_for_review(run);
    if (!needs_decision || events.was_hung_up())
        return status;
    if (!asks && settings.on_exit == OnExit::revert)
        warn_before_revert(call, run);
    bool is_done = true;
    if (asks)
        run_menu(call, run);
    else if (settings.on_exit == OnExit::revert)
        decide_revert(call, run);
    else if (settings.on_exit == OnExit::commit)
        is_done = commit_unattended(call, run, review);
    else if (settings.on_exit == OnExit::keep)
        is_done = keep(call, run);
    else
        is_done = keep_unless_serious(call, run, review);
    return is_done || status != 0 ? status : refused_status;
}

} // namespace

std::optional<Run> open_for_new_run(Invocation& call)
{
    call.terminal.notices_file = call.repository().git().common_dir / "sandbox/notices";
    call.inputs_for_new_run().use_for_new_run(call.terminal);
    return call.arguments.has("--from") ? std::optional(call.run_named(call.arguments.value("--from"))) : std::nullopt;
}

void require_test_to_go_by(const Settings::Run& settings, const std::string& test)
{
    if (has(settings.fail_on, "test") && test.empty())
        throw Error("`--fail-on test` has no test to go by", "add `--test CMD`, or set run.test");
}

int conclude(Invocation& call, Run& run, Review& review)
{
    try {
        const int status = review_and_decide(call, run, review);
        return fails(call, run, review) && status == 0 ? 1 : status;
    } catch (const Error& failure) {
        call.terminal.fail(failure.what(), failure.hint());
        return refused_status;
    }
}

int start_run(Invocation& call, const std::string& name, const Strings& arguments)
{
    const auto& given = call.arguments;
    if (given.has("--acp") && (name == "run" || name == "shell" || given.has("--copies") || given.has("--detach")))
        throw Error("--acp goes with an agent's name, and with neither --copies nor --detach");
    if (const auto copies = count_option(call, "--copies"); copies && !call.arguments.has("--dry-run"))
        return run_attempts(call, {{name, arguments, std::nullopt, *copies}});
    if (call.arguments.has("--detach") && !call.arguments.has("--dry-run") && call.started_pipe < 0)
        Detached::start_and_leave(call);
    RunRequest request{
        .name = name, .arguments = arguments, .flags = given.flags, .is_from_launcher = call.is_launcher};
    std::optional<Editor> editor;
    if (given.has("--acp"))
        editor.emplace(call, request);
    const auto from = open_for_new_run(call);
    require_test_to_go_by(call.inputs().settings.run, call.inputs().settings.run.test);
    request.from = from ? &*from : nullptr;
    if (call.arguments.has("--dry-run"))
        return print_dry_run(call, request);
    // Stdout is the agent's.
    const auto report_file =
        call.arguments.has("--report") ? std::optional<ReportFile>(call.arguments.value("--report")) : std::nullopt;
    std::optional<Detached> detached;
    if (call.arguments.has("--detach"))
        request.streams = detached.emplace(call).streams();

    auto [run, review] = run_agent(call.repository(), call.journal(), call.inputs(), request, call.terminal);
    const int status = conclude(call, run, review);
    run.record = call.journal().find(run.record.id).value().record;
    if (detached)
        Detached::leave_status(run, status);
    if (report_file)
        report_file->write(reviews_json(call, run, review));
    if (run.record.is_isolated) {
        remove_spent_copies(call.repository(), call.journal(), call.inputs().settings);
        for (const auto& other : other_runs(call, run))
            remove_spent_copies(other.call->repository(), other.call->journal(), other.call->inputs().settings);
    }
    if (call.arguments.format() == "json")
        call.terminal.print(Page(STDERR_FILENO).block(format_json(reviews_json(call, run, review))));
    else
        tell_how_to_resume(call, run);
    return status;
}

} // namespace git_sandbox
