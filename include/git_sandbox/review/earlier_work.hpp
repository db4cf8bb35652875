#pragma once

#include "git_sandbox/git/blobs.hpp"
#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

/// What a run found in the tree that earlier runs had left there, and that a commit does not have.
struct EarlierWork {
    /// By run.
    std::map<unsigned, std::vector<Change>> changes;
    /// The tree as the run found it, without them: the user's own work. Only where there are any.
    std::optional<View> users_own;

    static EarlierWork before(const Repository& repository, Journal& journal, const Run& run, const ObjectId& head);
};

/// Tells which runs the user has committed with plain git, from one look at the latest commits.
class LaterCommits {
public:
    LaterCommits(const Repository& repository, Journal& journal) : repository_(repository), journal_(journal) {}

    /// Sets the state to committed where, for each of the run's files, a commit since has that version or another.
    void update_state(Run& run);

private:
    void read();

    const Repository& repository_;
    Journal& journal_;
    bool is_read_ = false;
    /// Of all branches, counted from the oldest.
    std::map<std::string, std::size_t> place_of_;
    /// Those that lead to HEAD, less the ones that decisions made.
    std::set<std::string> users_;
    std::multimap<std::string, Blob> blobs_;
};

} // namespace git_sandbox
