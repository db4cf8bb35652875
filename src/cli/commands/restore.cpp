#include "commands.hpp"
#include "git_sandbox/workflow/set_aside.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int restore(Invocation& call)
{
    const auto run = call.chosen_run();
    const auto paths = call.chosen_paths();
    const auto aside = run.events().set_aside;
    if (aside.empty())
        throw Error(fmt::format("nothing was set aside from run {}", run.record.id),
                    "to undo a run, use `git sandbox revert`");
    call.require_consent(fmt::format("Git on this machine will run what is in {}. Put it back?",
                                     join_some(paths.empty() ? aside : paths)),
                         "nothing was restored",
                         fmt::format("read it first, in {}; then add --yes", (run.folder() / "aside").string()));
    const auto restored = restore_set_aside(call.workspace(), run, paths.empty() ? Strings{""} : paths);
    call.terminal.say(restored.empty() ? "Nothing is left to restore there."
                                       : "Restored " + join_some(restored, 10) + ".");
    return 0;
}

} // namespace

CommandSpec restore_command()
{
    return {.name = "restore",
            .usage = "[RUN] [--yes] [-- PATH…]",
            .summary = "put back files that were set aside because git would run them",
            .options = {{"-y,--yes", "", "do not ask"}},
            .most_words = 1,
            .run = restore};
}

} // namespace git_sandbox
