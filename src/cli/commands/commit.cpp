#include "../decisions.hpp"
#include "commands.hpp"

namespace git_sandbox {

namespace {

int commit(Invocation& call)
{
    const auto& arguments = call.arguments;
    const auto message =
        arguments.has("--message") ? std::optional(join(arguments.options.at("--message"), "\n\n")) : std::nullopt;
    call.report(decide_commit(call, call.current_runs(),
                              {arguments.has("--squash"), arguments.has("--include-mine"), arguments.value("--branch"),
                               arguments.has("--rebase")},
                              message));
    return 0;
}

} // namespace

CommandSpec commit_command()
{
    return {.name = "commit",
            .usage = "[RUN[..RUN]] [-m MSG] [OPTIONS]",
            .summary = "commit a run's changes, and none of your own",
            .options = {{"-m,--message", "MSG", "the commit message"},
                        {"--squash", "", "one commit in place of the agent's own"},
                        {"--rebase", "", "replay the agent's commits on HEAD, with no merge"},
                        {"--include-mine", "",
                         "commit your edits too, where they cannot be separated or the agent's commits hold them"},
                        {"--branch", "NAME", "commit to a new branch, and leave HEAD and the tree alone"},
                        hooks_option},
            .most_words = 1,
            .run = commit};
}

} // namespace git_sandbox
