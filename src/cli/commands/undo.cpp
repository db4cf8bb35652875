#include "../decisions.hpp"
#include "commands.hpp"
#include "git_sandbox/decide/revert.hpp"

namespace git_sandbox {

CommandSpec undo_command()
{
    const auto undo = [](Invocation& call) {
        decide_undo(call, decision_to_undo(call.journal()), Operation::Kind::undo);
        return 0;
    };
    return {.name = "undo",
            .summary = "take back the latest decision, refs included",
            .options = {{"-y,--yes", "", "accepted, though nothing is asked"}},
            .run = undo};
}

} // namespace git_sandbox
