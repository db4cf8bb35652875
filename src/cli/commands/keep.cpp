#include "../decisions.hpp"
#include "commands.hpp"

#include <fmt/format.h>

namespace git_sandbox {

CommandSpec keep_command()
{
    const auto keep = [](Invocation& call) {
        call.report(decide_keep(call, call.current_run()));
        return 0;
    };
    return {.name = "keep",
            .usage = "[RUN]",
            .summary = "keep a run's changes uncommitted, and take over its branches",
            .options = {hooks_option},
            .most_words = 1,
            .run = keep};
}

} // namespace git_sandbox
