#pragma once

#include "git_sandbox/decide/revert.hpp"

namespace git_sandbox {

// What the decisions do about all that the exchange has not brought out.

/// What a keep or a commit has to bring into the work tree for the transaction's runs: their held files, and the build
/// output that has been fetched.
std::vector<Change> changes_to_bring_out(Transaction& transaction, const View& now);
bool has_any_to_bring_out(const Transaction& transaction);
/// For the build output alone.
std::vector<Change> fetched_outputs(const Repository& repository, const Run& run, const View& now);

/// Turns each edit to a mask into the edit that it makes to the real file. The paths of those that could not be made
/// whole are added to the list.
std::vector<Change> with_real_files(const Repository& repository, std::vector<Change> changes, const View& now,
                                    Strings& partial);

/// What a run's decisions have written that its own views do not have: real files with secrets, and build output.
std::vector<Change> written_beside_views(const Repository& repository, const Run& run);

/// For a decision that makes these changes to a run's result. Returns those that the work tree is to get, and saves
/// what is held from then on. Unless the user has just seen them, they have to pass the gate.
std::vector<Change> hold_again(Transaction& transaction, const RunInputs& inputs, const std::vector<Change>& changes,
                               Seen seen);

} // namespace git_sandbox
