#include "../decisions.hpp"
#include "commands.hpp"

#include <fmt/format.h>

namespace git_sandbox {

CommandSpec apply_command()
{
    const auto apply = [](Invocation& call) {
        auto run = call.chosen_run();
        if (run.record.is_in_tree)
            throw Error(fmt::format("run {} {}", run.record.id,
                                    run.record.is_isolated ? "has been applied already"
                                                           : "was not isolated, so there is nothing to bring in"),
                        "`git sandbox list` shows the runs");
        decide_keep(call, run);
        return 0;
    };
    return {.name = "apply",
            .usage = "[RUN]",
            .summary = "merge an isolated run's result into the work tree",
            .most_words = 1,
            .run = apply};
}

} // namespace git_sandbox
