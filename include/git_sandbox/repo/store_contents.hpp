#pragma once

#include "git_sandbox/repo/repository.hpp"
#include "git_sandbox/repo/snapshot.hpp"

namespace git_sandbox {

struct StoreOptions {
    fs::path tree;
    std::uint64_t ignored_limit = 0;
    /// With `skip`, a large file that would fill the disk is left out. Revert must work on a full disk too.
    enum class NoRoom : unsigned char { fail, skip } no_room = NoRoom::fail;
    /// The ref for the snapshot's commit.
    std::string ref;
    fs::path listing_file;
};

/// The ignored files that do not fit under the limit, where the smallest go first. In the listing's order.
std::vector<const Entry*> files_past_limit(const Snapshot& listing, std::uint64_t ignored_limit);

/// How much store_contents may have to read.
std::uint64_t unstored_size(const Snapshot& surveyed);

/// Turns a survey into a snapshot: stores each file where it may go, and writes the commit, its ref and the listing.
/// The commit is shaped like a stash: its first parent is HEAD, and its last holds the index.
void store_contents(const Repository& repository, Snapshot& surveyed, const StoreOptions& options);

} // namespace git_sandbox
