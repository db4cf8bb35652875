#pragma once

#include "command.hpp"
#include "git_sandbox/workflow/commit.hpp"

namespace git_sandbox {

/// Each carries a decision out, and says what came of it.
void decide_commit(Invocation& call, Run& run, CommitOptions options);
void decide_keep(Invocation& call, Run& run);
void decide_revert(Invocation& call, Run& run, const Strings& paths = {});
void tell_reverted(Invocation& call, const Restored& restored);

/// Lets the user write the commit message in git's editor.
std::string edit_message(Invocation& call, const Run& run, const std::string& suggested);

/// Asks until the user decides, or leaves.
void run_menu(Invocation& call, Run& run);
/// Asks of each file, or hunk, whether to keep it, and reverts the rest.
void pick_changes(Invocation& call, Run& run);

} // namespace git_sandbox
