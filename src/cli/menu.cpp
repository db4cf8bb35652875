#include "decisions.hpp"
#include "git_sandbox/project/toolchain.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/run/run_on_copy.hpp"
#include "git_sandbox/tree/show_diff.hpp"
#include "reports.hpp"
#include "review_text.hpp"

#include <fmt/format.h>
#include <termios.h>

namespace git_sandbox {

namespace {

void run_tests(Invocation& call, const Run& run)
{
    auto command = call.inputs().settings.run.test;
    if (command.empty()) {
        auto suggested = call.review_of(run).test_command;
        if (suggested.empty())
            suggested = usual_test_command(run.result(), [&](const Entry& entry) {
                return entry.is_stored() ? call.repository().read(entry) : "";
            });
        command =
            call.terminal.ask_line(suggested.empty() ? "Test command:" : fmt::format("Test command [{}]:", suggested));
        command = command.empty() ? suggested : command;
    }
    if (!command.empty())
        test_result(call.repository(), call.inputs(), run, command, call.terminal);
}

/// True once the run is decided.
bool act_on(char key, Invocation& call, Run& run)
{
    if (key == 'r')
        warn_before_revert(call, run);
    if (key == 'd')
        show_diff(call.repository(), changes_to_show(call.repository(), call.inputs(), run, true, call.terminal),
                  {.for_terminal = true, .output = STDERR_FILENO});
    else if (key == 't')
        run_tests(call, run);
    else if (key == 'p')
        pick_changes(call, run);
    else if (key == 'k' || key == 'a')
        decide_keep(call, run);
    else if (key == 'r')
        decide_revert(call, run);
    else
        decide_commit(call, run, {.squash = key == 's'}, std::nullopt, true);
    if (key == 'p') {
        run = call.journal().find(run.record.id).value();
        refresh_open_run(call.repository(), call.journal(), call.inputs(), run, call.terminal);
    }
    if (key == 't' || key == 'p') {
        Page page(STDERR_FILENO);
        write_review(page, run, call.review_of(run), Detail::summary);
        call.terminal.print(page);
    }
    return !contains("dtp", {&key, 1});
}

} // namespace

void print_review(Invocation& call, const Run& run, const Review& review, Detail detail)
{
    if (call.report(run_json(run, review)))
        return;
    Page page(STDOUT_FILENO);
    write_review(page, run, review, detail);
    call.terminal.print(page);
}

void run_menu(Invocation& call, Run& run)
{
    const auto events = run.events();
    const bool has_commits = events.top_history() != nullptr && !events.top_history()->commits.empty();
    const bool is_apart = !run.record.is_in_tree;
    const auto prompt = fmt::format("[d]iff  [t]est  [c]ommit  {}[p]ick files  {}  [r]evert  [q]uit",
                                    has_commits ? "[s]quash  " : "", is_apart ? "[a]pply" : "[k]eep");
    const auto keys = fmt::format("dtcprq{}{}", has_commits ? "s" : "", is_apart ? "a" : "k");
    // Keys that were meant for the agent must not decide anything.
    ::tcflush(STDIN_FILENO, TCIFLUSH);
    for (char key = 0; (key = call.terminal.choose(prompt, keys, 'q')) != 'q';) {
        try {
            if (act_on(key, call, run))
                return;
        } catch (const Error& failure) {
            call.terminal.fail(failure.what(), failure.hint());
        }
    }
    call.terminal.say(fmt::format("Left as it is. `git sandbox review {}` asks again.", run.record.id));
}

} // namespace git_sandbox
