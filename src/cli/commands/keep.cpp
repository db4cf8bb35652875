#include "commands.hpp"
#include "deciding/decisions.hpp"
#include "deciding/host_install.hpp"
#include "git_sandbox/run/reopen_copy.hpp"

namespace git_sandbox {

CommandSpec keep_command()
{
    const auto keep = [](Invocation& call) {
        const auto run = call.current_run();
        call.terminal.working_on("fetching build output");
        fetch_outputs(call.repository(), call.inputs(), run, call.chosen_paths());
        call.report(decide_keep(call, run));
        offer_host_installs(call, run);
        return 0;
    };
    return {.name = "keep",
            .usage = "[RUN] [-- PATH…]",
            .summary = "keep the agent's changes, uncommitted",
            .example = "keep -- dist",
            .options = {hooks_option},
            .most_words = 1,
            .run = keep};
}

} // namespace git_sandbox
