#include "../reports.hpp"
#include "../review_text.hpp"
#include "commands.hpp"
#include "git_sandbox/workflow/review.hpp"

namespace git_sandbox {

namespace {

int show(Invocation& call)
{
    auto run = call.chosen_run(Invocation::Wanted::any);
    if (run.record.worktree == call.workspace().runs.worktree())
        update_review(call.workspace(), run);
    if (call.arguments.format() == "json") {
        call.terminal.print_raw(format_json(run_json(run)));
    } else {
        Page page(STDOUT_FILENO);
        write_review(page, run, Detail::full);
        call.terminal.print(page);
    }
    return 0;
}

} // namespace

CommandSpec show_command()
{
    return {.name = "show", .usage = "[RUN]", .summary = "print a run's whole report", .most_words = 1, .run = show};
}

} // namespace git_sandbox
