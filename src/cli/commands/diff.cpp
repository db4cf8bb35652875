#include "commands.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/tree/show_diff.hpp"

namespace git_sandbox {

namespace {

int diff(Invocation& call)
{
    DiffOptions options{call.arguments.words, call.repository().prefix(), ::isatty(STDOUT_FILENO) == 1};
    const bool with_ignored = std::erase(options.arguments, "--ignored") > 0;
    const bool names_run = !options.arguments.empty() && parse_number(cut(options.arguments.front(), "..").first);
    call.arguments.words = names_run ? Strings{options.arguments.front()} : Strings{};
    if (names_run)
        options.arguments.erase(options.arguments.begin());

    const auto run = call.current_runs();
    const auto changes = changes_to_show(call.repository(), call.inputs(), run, with_ignored, call.terminal);
    call.terminal.working_on("");
    return show_diff(call.repository(), changes, options);
}

} // namespace

CommandSpec diff_command()
{
    return {.name = "diff",
            .usage = "[RUN[..RUN]] [--ignored] [GIT DIFF'S OPTIONS] [-- PATH…]",
            .summary = "show a run's patch",
            .options = {{"--ignored", "", "with ignored files, and edits to masks"}},
            .run = diff,
            .passes_words_on = true};
}

} // namespace git_sandbox
