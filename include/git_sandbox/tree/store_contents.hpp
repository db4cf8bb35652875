#pragma once

#include "git_sandbox/tree/snapshot_commit.hpp"

namespace git_sandbox {

struct StoreOptions {
    fs::path tree;
    std::uint64_t ignored_limit = 0;
    /// A revert needs all of the snapshot `before` a run. Of a `later` one it needs little, since what it removes it
    /// moves, so that one leaves out new build output and whatever the disk has no room for.
    enum class Moment : unsigned char { before, later } moment = Moment::before;
    std::string ref;
    fs::path view_file;
    SnapshotAs form = SnapshotAs::commit;
    /// No agent can reach the user's, so a run has no need of it.
    bool with_build_output = true;
};

/// Those of the files that git would store in another form.
std::vector<Entry*> with_clean_filter(const Git& git, std::vector<Entry*> entries);

/// The ignored files that do not fit under the limit, where the smallest go first and build output goes last.
/// In the listing's order.
std::vector<const Entry*> files_past_limit(const View& listing, std::uint64_t ignored_limit);

/// What a run's records can take on the disk, at most.
std::uint64_t room_for_records(const View& view);

/// Turns a survey into a snapshot: stores each file where it may go, and writes the commit, its ref and the view.
void store_contents(const Repository& repository, View& surveyed, const StoreOptions& options);

} // namespace git_sandbox
