#include "../decisions.hpp"
#include "commands.hpp"
#include "git_sandbox/review/review.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int revert(Invocation& call)
{
    auto run = call.chosen_run();
    const auto paths = call.chosen_paths();
    warn_before_revert(call, run, paths);
    call.require_consent(fmt::format("Revert {} run {} ({})?", paths.empty() ? "all of" : join_some(paths) + " from",
                                     run.record.id, run.record.agent),
                         "nothing was reverted");
    refresh_open_run(call.repository(), call.journal(), call.inputs(), run, call.terminal);
    decide_revert(call, run, paths);
    return 0;
}

} // namespace

CommandSpec revert_command()
{
    return {.name = "revert",
            .usage = "[RUN] [--yes] [-- PATH…]",
            .summary = "put back what a run changed, and keep your later edits",
            .options = {{"-y,--yes", "", "do not ask"}},
            .most_words = 1,
            .run = revert};
}

} // namespace git_sandbox
