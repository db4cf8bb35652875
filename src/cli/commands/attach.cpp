#include "../follow_output.hpp"
#include "commands.hpp"
#include "git_sandbox/runtime/engine.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int attach(Invocation& call)
{
    const auto run = call.chosen_run(Invocation::Wanted::live);
    const auto setup = run.setup();
    if (setup.has_terminal && Terminal::is_interactive()) {
        call.terminal.say("Attached. Ctrl-\\ leaves the run going.");
        run_attached(Engine::find(setup.engine)
                         .command({"attach", "--sig-proxy=false", "--detach-keys=ctrl-\\", setup.container}));
    } else {
        print_output(call, run, true);
    }
    call.terminal.say(fmt::format("When it has ended, `git sandbox review {}` shows what it did.", run.record.id));
    return 0;
}

} // namespace

CommandSpec attach_command()
{
    return {.name = "attach",
            .usage = "[RUN]",
            .summary = "join a detached run's terminal",
            .most_words = 1,
            .run = attach};
}

} // namespace git_sandbox
