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
        const auto json =
            decide_keep(call, run, Asked::now, call.arguments.has("--3way") ? OnConflict::mark : OnConflict::refuse);
        call.report(json);
        return json["conflicts"].empty() ? 0 : 1;
    };
    return {.name = "apply",
            .usage = "[RUN] [--3way]",
            .summary = "merge an isolated run's result into the work tree",
            .options = {{"--3way", "", "on a conflict, leave git's markers"}, hooks_option},
            .most_words = 1,
            .run = apply};
}

} // namespace git_sandbox
