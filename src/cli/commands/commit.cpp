#include "../decisions.hpp"
#include "commands.hpp"
#include "git_sandbox/workflow/review.hpp"

namespace git_sandbox {

namespace {

int commit(Invocation& call)
{
    const auto& arguments = call.arguments;
    auto run = call.chosen_run();
    update_review(call.workspace(), run);
    const auto message = [&](const std::string& suggested) {
        return arguments.has("--message") ? join(arguments.options.at("--message"), "\n\n")
                                          : edit_message(call, run, suggested);
    };
    decide_commit(call, run,
                  {message, arguments.has("--squash"), arguments.has("--include-mine"), arguments.value("--branch")});
    return 0;
}

} // namespace

CommandSpec commit_command()
{
    return {.name = "commit",
            .usage = "[RUN] [-m MSG] [OPTIONS]",
            .summary = "commit a run's changes, and none of your own",
            .options = {{"-m,--message", "MSG", "the commit message"},
                        {"--squash", "", "one commit in place of the agent's own"},
                        {"--include-mine", "", "commit your edits too, where they cannot be separated"},
                        {"--branch", "NAME", "commit to a new branch, and leave HEAD and the tree alone"},
                        {"--hooks", "WHERE", "run commit hooks in a sandbox, on the host, or none", "commit.hooks"}},
            .most_words = 1,
            .run = commit};
}

} // namespace git_sandbox
