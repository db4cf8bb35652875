#include "commands.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/review/live_changes.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/tree/show_diff.hpp"

namespace git_sandbox {

namespace {

int diff(Invocation& call)
{
    DiffOptions options{call.arguments.words, call.repository().prefix(), ::isatty(STDOUT_FILENO) == 1};
    const bool with_ignored = std::erase(options.arguments, "--ignored") > 0;
    // Git's own `--format` means nothing to a diff.
    auto& words = options.arguments;
    if (const auto format = std::ranges::find(words, "--format"); format != words.end() && format + 1 != words.end()) {
        call.arguments.options["--format"] = {format[1]};
        words.erase(format, format + 2);
    } else if (std::erase(words, "--format=json") > 0) {
        call.arguments.options["--format"] = {"json"};
    }
    const bool names_run = !options.arguments.empty() && parse_number(cut(options.arguments.front(), "..").first);
    call.arguments.words = names_run ? Strings{options.arguments.front()} : Strings{};
    if (names_run)
        options.arguments.erase(options.arguments.begin());

    auto run = call.current_runs(Invocation::Wanted::any);
    if (run.record.worktree != call.journal().worktree())
        run = call.chosen_run();
    const auto changes = run.record.state == RunState::live
                             ? live_changes(call.repository(), call.inputs(), run, with_ignored)
                             : changes_to_show(call.repository(), call.inputs(), run, with_ignored, call.terminal);
    call.terminal.working_on("");
    if (call.arguments.format() != "json")
        return show_diff(call.repository(), changes, options);

    const TempFolder scratch;
    const auto patch = open_file(scratch.path() / "patch", O_WRONLY | O_CREAT);
    options.for_terminal = false;
    options.output = patch.get();
    const int status = show_diff(call.repository(), changes, options);
    call.report({{"id", run.record.id}, {"patch", read_file(scratch.path() / "patch").value_or("")}});
    return status;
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
