#include "decisions.hpp"
#include "detach.hpp"
#include "git_sandbox/workflow/run_on_copy.hpp"
#include "review_text.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int print_dry_run(Invocation& call, const RunRequest& request)
{
    const auto plan = plan_run(call.workspace(), request);
    Strings quoted;
    for (const auto& word : plan.command)
        quoted.push_back(shell_quote(word));
    if (call.arguments.format() == "json")
        call.terminal.print_raw(
            format_json({{"engine", plan.engine}, {"image", plan.image}, {"command", plan.command}}));
    else
        call.terminal.print(Page(STDOUT_FILENO).line(join(quoted, " ")));
    return 0;
}

/// An isolated run is kept apart until it is applied. That is what it was isolated for.
void keep(Invocation& call, Run& run)
{
    if (run.record.is_in_tree)
        decide_keep(call, run);
    else
        call.terminal.say(fmt::format(
            "Your work tree is untouched. `git sandbox apply {0}` brings the result in, and `git sandbox review {0}` shows it.",
            run.record.id));
}

/// False where it kept the changes instead.
bool commit_unattended(Invocation& call, Run& run)
{
    try {
        if (const auto reasons = objections_to_commit(call.workspace(), run); !reasons.empty())
            throw Error("not committed: " + join(reasons, "; "),
                        fmt::format("look with `git sandbox review {}`", run.record.id));
        decide_commit(call, run, {});
        return true;
    } catch (const Error& failure) {
        call.terminal.fail(failure.what(), failure.hint());
    }
    // Not even the agent's own commits reach the branch.
    call.terminal.say(run.record.is_in_tree ? "The changes are kept in the work tree, undecided."
                                            : "The result is kept apart, undecided.");
    return false;
}

} // namespace

int start_run(Invocation& call, const std::string& name, const Strings& arguments)
{
    RunRequest request{name, arguments};
    if (call.arguments.has("--dry-run"))
        return print_dry_run(call, request);
    std::optional<Detached> detached;
    if (call.arguments.has("--detach"))
        request.streams = detached.emplace(call).streams();

    auto& workspace = call.workspace();
    auto run = run_agent(workspace, request);
    const auto settings = workspace.settings().run;
    const bool needs_decision = run.record.state == RunState::undecided;
    if (needs_decision && !settings.test.empty())
        test_result(workspace, run, settings.test);

    const bool asks = needs_decision && settings.on_exit == OnExit::ask && Terminal::is_interactive();
    if (!call.terminal.is_quiet || asks) {
        Page page(STDERR_FILENO);
        write_review(page, run, Detail::summary);
        call.terminal.print(page);
    } else {
        for (const auto& note : run.events().notes)
            call.terminal.warn(note, "");
    }

    const auto status = run.record.exit_code;
    // The run is left undecided, and the next command offers its review.
    if (run.events().was_hung_up() && needs_decision)
        workspace.runs.ask_for_review(run);
    if (!needs_decision || run.events().was_hung_up())
        return status;
    if (asks)
        run_menu(call, run);
    else if (settings.on_exit == OnExit::revert)
        decide_revert(call, run);
    else if (settings.on_exit == OnExit::commit)
        return commit_unattended(call, run) || status != 0 ? status : refused_status;
    else
        keep(call, run);
    return status;
}

} // namespace git_sandbox
