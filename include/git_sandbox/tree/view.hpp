#pragma once

#include "git_sandbox/base/by_path.hpp"
#include "git_sandbox/git/git_state.hpp"
#include "git_sandbox/tree/entry.hpp"

namespace git_sandbox {

/// The work tree, the index, HEAD and the refs at one moment. It lists what a git tree cannot hold as well: modes,
/// folders and ignored files. A snapshot is a view whose contents are stored.
struct View {
    /// Sorted by path.
    std::vector<Entry> entries;
    /// The top repository first.
    std::vector<GitState> repositories;
    /// The commit, or the tree, that keeps the snapshot's objects alive.
    ObjectId commit;
    /// The file system's time before the walk began.
    std::int64_t clock_ns = 0;
    std::string scan_key;

    static View load(const fs::path& file);
    /// What `save` has written.
    static View decode(std::string_view bytes);
    /// For a cache, which may be missing or damaged.
    static std::optional<View> load_if_whole(const fs::path& file);

    void save(const fs::path& file) const { save(file, encode()); }

    /// The two halves of that. The first does not read `commit`, and can run while the commit is being made.
    std::string encode() const;
    void save(const fs::path& file, std::string encoded) const;

    const Entry* find(std::string_view path) const { return find_by_path(entries, path); }

    std::optional<Entry> side(std::string_view path) const
    {
        const auto* entry = find(path);
        return entry != nullptr ? std::optional(*entry) : std::nullopt;
    }

    /// The outermost build or dependency folder around the entry, or else the entry itself.
    std::string_view build_folder_of(std::string_view path) const;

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

std::vector<Change> changes_between(const View& before, const View& after);
/// The view with each path set to the `after` side of its change.
View with_changes(View view, const std::vector<Change>& changes);

std::vector<Change> reversed(std::vector<Change> changes);

} // namespace git_sandbox
