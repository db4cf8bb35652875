#pragma once

#include "git_sandbox/agent/acp_filter.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

struct SharedStart;

struct RunRequest {
    /// An agent's name, "shell" or "run".
    std::string name;
    /// The agent's own arguments, or the command.
    Strings arguments;
    /// Ours, but for a detached run.
    Process::Streams streams;
    /// An ended run whose result it starts from, in place of the work tree.
    const Run* from = nullptr;
    /// For one of several attempts. It `follows` where another has been up, and has done what only one need do.
    const SharedStart* shared = nullptr;
    bool follows = false;
    /// Those of the command line, which hold for the other repositories too.
    std::vector<Flag> flags;
    /// What comes on our standard input is then a tool's, and is masked.
    bool is_from_launcher = false;
    /// With this the agent speaks through its adapter. It is called just before the agent starts, and what it returns
    /// is dropped when the agent has ended.
    std::function<std::shared_ptr<void>(const Run&, AcpFilter::Rules)> serve_editor;
};

struct Finished {
    Run run;
    Review review;
};

/// The straight line: check, scan, snapshot, container, snapshot, review. The decision is left to the caller.
Finished run_agent(const Repository& repository, Journal& journal, const RunInputs& inputs, const RunRequest& request,
                   User& user);

struct Attempts {
    /// For `read_shared_start`. It has secrets, and must not be stored.
    Json start;
    /// These keep its files, and its contents from gc.
    std::shared_ptr<const TempFolder> folder;
    FileLock store;
    /// How many the engine has room for at a time.
    unsigned room = 1;
    /// True where one must be up before the others start.
    bool needs_leader = true;
};

/// Does once what these isolated runs would each do: the images, the tools, the scan and the snapshot.
/// Throws an Error where none of them could start.
Attempts prepare_attempts(const Repository& repository, Journal& journal, const RunInputs& inputs,
                          const std::vector<RunRequest>& requests, User& user);

/// In an attempt's own process.
std::shared_ptr<const SharedStart> read_shared_start(const Json& start);

struct DryRun {
    std::string engine;
    std::string image;
    Strings command;
    /// With the version that is there, or else the one that is asked for.
    std::vector<ToolRequest> tools;
    /// For a cluster, the command's input.
    Json objects;
};

/// What run_agent would start. It checks and scans, but records, builds and starts nothing.
DryRun plan_run(const Repository& repository, Journal& journal, const RunInputs& inputs, const RunRequest& request,
                User& user);

/// A run with no container.
Run begin_snapshot_run(const Repository& repository, Journal& journal, const RunInputs& inputs, User& user);

} // namespace git_sandbox
