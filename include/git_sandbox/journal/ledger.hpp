#pragma once

#include "git_sandbox/journal/held.hpp"
#include "git_sandbox/journal/run.hpp"
#include "git_sandbox/tree/merge.hpp"

namespace git_sandbox {

/// A path that the agent of a live run has changed. Any other is, in the copy and in the work tree, as the run's view
/// `before` has it. The user's edits are added to that view as they go in, so it never holds the agent's work, and
/// the run's change never holds the user's.
struct Touched {
    /// As `before` has it, with the agent's edits.
    Side agents;
    /// That, and any edit of the user's to the agent's own lines.
    Side in_copy;
    /// What both sides had last.
    Side in_tree;
    Hold hold = Hold::none;
    /// The agent's edits can no longer be told from the user's.
    bool is_entangled = false;

    bool is_pending() const { return !same(in_tree, in_copy); }
};

/// An edit of the user's on its way in. After a crash it must not count as the agent's.
struct Arriving {
    std::string path;
    Side users;
    /// With what the agent has done to the file, and the work tree does not have yet.
    Side merged;
};

/// What a live run has changed, and how far that has come. It is read and written under the timeline's lock.
struct Ledger {
    std::map<std::string, Touched> paths;
    /// Sorted by path.
    std::vector<Arriving> arriving;

    static Ledger of(const Run& run);
    void save(const Run& run) const;

    static fs::path file_of(const Run& run) { return run.folder() / "ledger"; }

    /// The run's change so far. What the user has taken back by hand is no part of it.
    std::vector<Change> changes_from(const View& before) const;
    /// From the work tree to the copy.
    std::vector<Change> pending() const;
    std::vector<HeldFile> held() const;
};

} // namespace git_sandbox
