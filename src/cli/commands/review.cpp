#include "git_sandbox/workflow/review.hpp"

#include "../decisions.hpp"
#include "../reports.hpp"
#include "../review_text.hpp"
#include "commands.hpp"
#include "git_sandbox/workflow/run_on_copy.hpp"

namespace git_sandbox {

namespace {

int review(Invocation& call)
{
    auto run = call.chosen_run();
    update_review(call.workspace(), run);
    const int test_status =
        call.arguments.has("--test") ? test_result(call.workspace(), run, call.arguments.value("--test")) : 0;
    if (call.arguments.format() == "json") {
        call.terminal.print_raw(format_json(run_json(run)));
    } else {
        Page page(STDOUT_FILENO);
        write_review(page, run, Detail::summary);
        call.terminal.print(page);
        if (Terminal::is_interactive() && run.record.state != RunState::unchanged)
            run_menu(call, run);
    }
    return test_status == 0 ? 0 : 1;
}

} // namespace

CommandSpec review_command()
{
    return {.name = "review",
            .usage = "[RUN] [--test CMD]",
            .summary = "show a run's summary and the menu again",
            .options = {{"--test", "CMD", "test the result first", "run.test"}},
            .most_words = 1,
            .run = review};
}

} // namespace git_sandbox
