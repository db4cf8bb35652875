#pragma once

#include "git_sandbox/repo/entry.hpp"
#include "git_sandbox/repo/git_state.hpp"

namespace git_sandbox {

/// A work tree at one moment. It lists what a git tree cannot hold as well: modes, folders and ignored files.
struct Snapshot {
    /// Sorted by path.
    std::vector<Entry> entries;
    /// The top repository first.
    std::vector<GitState> repositories;
    /// The commit that keeps this snapshot's objects alive.
    ObjectId commit;
    /// The file system's time before the walk began.
    std::int64_t clock_ns = 0;
    std::string scan_key;

    static Snapshot load(const fs::path& file);
    /// For a cache, which may be missing or damaged.
    static std::optional<Snapshot> load_if_whole(const fs::path& file);

    void save(const fs::path& file) const { save(file, encode()); }

    /// The two halves of that. The first does not read `commit`, and can run while the commit is being made.
    std::string encode() const;
    void save(const fs::path& file, std::string encoded) const;

    const Entry* find(std::string_view path) const { return find_by_path(entries, path); }

    const GitState* repository(std::string_view prefix) const;
    /// The innermost repository that holds a path.
    const GitState& repository_of(std::string_view path) const;
};

/// A path that differs. A missing side did not exist.
struct Change {
    std::optional<Entry> before;
    std::optional<Entry> after;

    const Entry& latest() const { return after ? *after : before.value(); }

    const std::string& path() const { return latest().path; }

    Change reversed() const { return {after, before}; }

    bool is_ignored() const { return (!before || before->is_ignored()) && (!after || after->is_ignored()); }

    /// The same change as git sees it, where anything but a file or a symlink is not there.
    std::optional<Change> of_content() const;
};

std::vector<Change> changes_between(const Snapshot& before, const Snapshot& after);
/// The snapshot with each path set to the `after` side of its change.
Snapshot with_changes(Snapshot snapshot, const std::vector<Change>& changes);

} // namespace git_sandbox
