#include "../reports.hpp"
#include "../review_text.hpp"
#include "commands.hpp"

namespace git_sandbox {

namespace {

int show(Invocation& call)
{
    const auto run = call.current_run(Invocation::Wanted::any);
    const auto review = run.has_view("after") ? call.review_of(run) : Review{};
    if (call.arguments.format() == "json") {
        call.terminal.print_raw(format_json(run_json(run, review)));
    } else {
        Page page(STDOUT_FILENO);
        write_review(page, run, review, Detail::full);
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
