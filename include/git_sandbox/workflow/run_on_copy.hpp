#pragma once

#include "git_sandbox/workflow/launch.hpp"
#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// Runs the project's tests on a copy of the result, in a fresh container, and notes the outcome in the review.
int test_result(Workspace& workspace, Run& run, const std::string& command);

struct PendingCommit {
    ObjectId tree;
    ObjectId parent;
    std::string message;
};

/// Runs the user's commit hooks where they chose. Returns the message as the hooks left it, or throws an Error.
std::string run_commit_hooks(Workspace& workspace, const Run& run, const PendingCommit& commit);

} // namespace git_sandbox
