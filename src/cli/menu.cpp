#include "decisions.hpp"
#include "git_sandbox/repo/show_diff.hpp"
#include "git_sandbox/workflow/review.hpp"
#include "git_sandbox/workflow/run_on_copy.hpp"
#include "review_text.hpp"

#include <fmt/format.h>
#include <termios.h>

namespace git_sandbox {

namespace {

void run_tests(Invocation& call, Run& run)
{
    auto command = call.workspace().settings().run.test;
    if (command.empty())
        command = run.review().test_command;
    if (command.empty())
        command = call.terminal.ask_line("Test command:");
    if (!command.empty())
        test_result(call.workspace(), run, command);
}

/// True once the run is decided.
bool act_on(char key, Invocation& call, Run& run)
{
    auto& workspace = call.workspace();
    if (key == 'd')
        show_diff(workspace.repository, visible_changes(workspace, run, true),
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
        decide_commit(call, run,
                      {.message = [&](const std::string& suggested) { return edit_message(call, run, suggested); },
                       .squash = key == 's'});

    if (key == 't' || key == 'p') {
        Page page(STDERR_FILENO);
        write_review(page, run, Detail::summary);
        call.terminal.print(page);
    }
    return !contains("dtp", {&key, 1});
}

} // namespace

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
