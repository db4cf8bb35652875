#pragma once

#include "git_sandbox/audit/report.hpp"
#include "git_sandbox/container/spec.hpp"
#include "git_sandbox/network/traffic.hpp"
#include "git_sandbox/repo/agent_history.hpp"

namespace git_sandbox {

enum class RunState : unsigned char {
    live,
    /// Ended, with changes that wait for a decision.
    undecided,
    /// A `snapshot`: its result is the tree as it is.
    open,
    unchanged,
    kept,
    applied,
    committed,
    reverted,
};
NLOHMANN_JSON_SERIALIZE_ENUM(RunState, {{RunState::live, "live"},
                                        {RunState::undecided, "undecided"},
                                        {RunState::open, "open"},
                                        {RunState::unchanged, "unchanged"},
                                        {RunState::kept, "kept"},
                                        {RunState::applied, "applied"},
                                        {RunState::committed, "committed"},
                                        {RunState::reverted, "reverted"}})

/// What a list of runs needs. The larger parts have files of their own.
struct RunRecord {
    enum class Kind : unsigned char {
        container,
        snapshot,
        /// A revert or an apply, recorded so that it can be undone.
        restore,
    };
    static constexpr int current_format = 1;

    int format = current_format;
    unsigned id = 0;
    Kind kind = Kind::container;
    std::string agent;
    RunState state = RunState::live;
    /// Its git directory, relative to the common one, so that the repository can move.
    std::string worktree;
    bool is_isolated = false;
    /// False for an isolated run until it is applied.
    bool is_in_tree = true;
    std::int64_t started = 0;
    std::int64_t ended = 0;
    /// -1 where there is none.
    int exit_code = -1;
    std::size_t changed_files = 0;
    /// How many times a decision has moved HEAD or the index.
    unsigned git_steps = 0;
    bool history_adopted = false;
};
NLOHMANN_JSON_SERIALIZE_ENUM(RunRecord::Kind, {{RunRecord::Kind::container, "container"},
                                               {RunRecord::Kind::snapshot, "snapshot"},
                                               {RunRecord::Kind::restore, "restore"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunRecord, format, id, kind, agent, state, worktree, is_isolated,
                                                is_in_tree, started, ended, exit_code, changed_files, git_steps,
                                                history_adopted)

/// How the container was set up: all that is needed to finish the run after a crash.
struct RunSetup {
    std::string engine;
    std::string container;
    std::string image;
    /// The user's folder within the tree.
    std::string prefix;
    /// The user's own uncommitted paths.
    Strings uncommitted;
    Strings masked;
    /// Paths made only to be mounted on.
    Strings mount_points;
    /// Paths that git on the host runs.
    Strings guarded;
    /// On an engine that cannot see our files, what has to be fetched back.
    std::vector<Mount> transfers;
    unsigned root_permissions = 0755;
    bool has_terminal = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunSetup, engine, container, image, prefix, uncommitted, masked,
                                                mount_points, guarded, transfers, root_permissions, has_terminal)

struct FileSummary {
    std::string path;
    /// "added", "modified" or "deleted".
    std::string change;
    std::size_t added = 0;
    std::size_t removed = 0;
    bool is_binary = false;
    bool is_ignored = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FileSummary, path, change, added, removed, is_binary, is_ignored)

struct AddedSecret {
    std::string rule;
    std::string path;
    unsigned line = 0;
    /// Set where it is in one of the agent's commits.
    std::string commit;
    std::string content_key;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AddedSecret, rule, path, line, commit, content_key)

/// What happened during the run. Unlike the review, it does not change when files are picked or reverted.
struct RunEvents {
    /// Limits that were hit, and why the run was stopped.
    Strings notes;
    std::vector<HostTraffic> network;
    std::vector<AgentHistory> histories;
    /// Set-aside and foreign-owned files, and edits to masks.
    std::vector<Risk> risks;
    Strings set_aside;
    std::map<std::string, std::uint64_t> usage;

    /// Nobody is there to decide, though somebody was.
    bool was_hung_up() const { return std::ranges::find(notes, "stopped: the terminal was closed") != notes.end(); }

    const AgentHistory* top_history() const
    {
        return !histories.empty() && histories[0].prefix.empty() && histories[0].problem.empty() ? histories.data()
                                                                                                 : nullptr;
    }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunEvents, notes, network, histories, risks, set_aside, usage)

struct Review {
    std::vector<FileSummary> files;
    AuditReport audit;
    std::vector<AddedSecret> secrets;
    /// Empty until tests have run.
    std::string test_command;
    int test_status = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Review, files, audit, secrets, test_command, test_status)

} // namespace git_sandbox
