#include "commands.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/repo/show_diff.hpp"
#include "git_sandbox/workflow/review.hpp"

namespace git_sandbox {

namespace {

int diff(Invocation& call)
{
    DiffOptions options{call.arguments.words, call.workspace().prefix(), ::isatty(STDOUT_FILENO) == 1};
    const bool with_ignored = std::erase(options.arguments, "--ignored") > 0;
    const bool names_run = !options.arguments.empty() && parse_number(options.arguments.front());
    call.arguments.words = names_run ? Strings{options.arguments.front()} : Strings{};
    if (names_run)
        options.arguments.erase(options.arguments.begin());

    auto run = call.chosen_run();
    refresh_open_run(call.workspace(), run);
    call.terminal.working_on("");
    return show_diff(call.workspace().repository, visible_changes(call.workspace(), run, with_ignored), options);
}

} // namespace

CommandSpec diff_command()
{
    return {.name = "diff",
            .usage = "[RUN] [--ignored] [GIT DIFF'S OPTIONS] [-- PATH…]",
            .summary = "show a run's patch",
            .options = {{"--ignored", "", "with ignored files, and edits to masks"}},
            .run = diff,
            .passes_words_on = true};
}

} // namespace git_sandbox
