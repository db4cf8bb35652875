#include "../decisions.hpp"
#include "commands.hpp"

namespace git_sandbox {

namespace {

int show(Invocation& call)
{
    const auto run = call.current_runs(Invocation::Wanted::any);
    print_review(call, run, run.has_view("after") ? call.review_of(run) : Review{}, Detail::full);
    return 0;
}

} // namespace

CommandSpec show_command()
{
    return {
        .name = "show", .usage = "[RUN[..RUN]]", .summary = "print a run's whole report", .most_words = 1, .run = show};
}

} // namespace git_sandbox
