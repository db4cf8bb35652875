#include "../follow_output.hpp"
#include "commands.hpp"

namespace git_sandbox {

CommandSpec logs_command()
{
    const auto logs = [](Invocation& call) {
        print_output(call, call.chosen_run(Invocation::Wanted::any), call.arguments.has("--follow"));
        return 0;
    };
    return {.name = "logs",
            .usage = "[RUN] [-f]",
            .summary = "print a detached run's output",
            .options = {{"-f,--follow", "", "go on until the run ends"}},
            .most_words = 1,
            .run = logs};
}

} // namespace git_sandbox
