#pragma once

#include "git_sandbox/base/process.hpp"
#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

struct RunRequest {
    /// An agent's name, "shell" or "run".
    std::string name;
    /// The agent's own arguments, or the command.
    Strings arguments;
    /// For a detached run, in place of our own.
    std::optional<Process::Streams> streams;
};

/// The straight line: check, scan, snapshot, container, snapshot, review. The decision is left to the caller.
Run run_agent(Workspace& workspace, const RunRequest& request);

struct DryRun {
    std::string engine;
    std::string image;
    Strings command;
};

/// What run_agent would start. It checks and scans, but records, builds and starts nothing.
DryRun plan_run(Workspace& workspace, const RunRequest& request);

/// A run with no container.
Run take_snapshot(Workspace& workspace);

} // namespace git_sandbox
