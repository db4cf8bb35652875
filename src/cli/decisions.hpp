#pragma once

#include "command.hpp"
#include "git_sandbox/decide/commit.hpp"
#include "review_text.hpp"

namespace git_sandbox {

/// Each carries a decision out, and says what came of it. With no message, the user writes one where `edits` is set.
void decide_commit(Invocation& call, const Run& run, const CommitOptions& options,
                   const std::optional<std::string>& message, bool edits);
void decide_keep(Invocation& call, const Run& run);
void decide_revert(Invocation& call, const Run& run, const Strings& paths = {});
void decide_undo(Invocation& call, const Operation& decision, Operation::Kind kind);

/// Warns of what the user has committed, before they consent to a revert.
void warn_before_revert(Invocation& call, const Run& run, const Strings& paths = {});
/// `undone` is how many files the revert was about.
void tell_reverted(Invocation& call, const Transaction& transaction, const Decided& decided, std::size_t undone);

/// To stdout, as text or as JSON.
void print_review(Invocation& call, const Run& run, const Review& review, Detail detail);
/// Asks until the user decides, or leaves.
void run_menu(Invocation& call, Run& run);
/// Asks of each file, or hunk, whether to keep it, and reverts the rest.
void pick_changes(Invocation& call, const Run& run);

} // namespace git_sandbox
