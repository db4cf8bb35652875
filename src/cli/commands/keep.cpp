#include "../decisions.hpp"
#include "commands.hpp"
#include "git_sandbox/workflow/review.hpp"

#include <fmt/format.h>

namespace git_sandbox {

CommandSpec keep_command()
{
    const auto keep = [](Invocation& call) {
        auto run = call.chosen_run();
        if (run.record.state == RunState::reverted && run.record.is_in_tree)
            throw Error(fmt::format("run {} was reverted", run.record.id),
                        "revert that revert to have it back; `git sandbox list` shows its number");
        update_review(call.workspace(), run);
        decide_keep(call, run);
        return 0;
    };
    return {.name = "keep",
            .usage = "[RUN]",
            .summary = "keep a run's changes uncommitted, and take over its branches",
            .most_words = 1,
            .run = keep};
}

} // namespace git_sandbox
