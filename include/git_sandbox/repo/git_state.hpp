#pragma once

#include "git_sandbox/base/files.hpp"
#include "git_sandbox/repo/git.hpp"

namespace git_sandbox {

struct IndexEntry {
    enum Flag : std::uint32_t { assume_unchanged = 0x8000, intent_to_add = 0x20000000, skip_worktree = 0x40000000 };

    std::string path;
    ObjectId id;
    std::uint32_t mode = 0;
    std::uint32_t flags = 0;
    /// As git last saw the file, with the inode and size cut to 32 bits. Not stored in snapshots.
    FileIdentity seen;

    bool operator==(const IndexEntry& other) const
    {
        return id == other.id && mode == other.mode && flags == other.flags && path == other.path;
    }

    bool describes(const FileIdentity& file) const;
};

/// HEAD, refs and index of one repository in the work tree.
struct GitState {
    /// "" for the top repository, else the folder of a submodule or nested one.
    std::string prefix;
    /// Empty where HEAD is detached.
    std::string head_ref;
    /// None before the first commit.
    ObjectId head;
    /// Branches, tags and remote branches.
    std::map<std::string, ObjectId> refs;
    std::vector<IndexEntry> index;
    bool has_conflicts = false;

    static GitState read(const Git& git, const std::string& prefix);
    ObjectId ref(const std::string& name) const;
    const IndexEntry* staged(std::string_view path) const;
};

/// Sets these entries, flags too. One with no mode is removed.
void write_index_entries(const Git& git, const std::vector<IndexEntry>& entries);
/// The files of a commit or tree, as index entries.
std::vector<IndexEntry> list_tree(const Git& git, const ObjectId& tree);
void point_head(const Git& git, const std::string& head_ref, const ObjectId& head);

template <typename Item>
const Item* find_by_path(const std::vector<Item>& sorted, std::string_view path)
{
    const auto found = std::ranges::lower_bound(sorted, path, {}, &Item::path);
    return found != sorted.end() && found->path == path ? &*found : nullptr;
}

/// Visits each path of two sorted lists once, with null for a side that lacks it.
template <typename Item, typename Visit>
void pair_by_path(const std::vector<Item>& left, const std::vector<Item>& right, Visit visit)
{
    auto one = left.begin();
    auto other = right.begin();
    while (one != left.end() || other != right.end()) {
        const int order = one == left.end() ? 1 : other == right.end() ? -1 : one->path.compare(other->path);
        const Item* first = order <= 0 ? &*one++ : nullptr;
        const Item* second = order >= 0 ? &*other++ : nullptr;
        visit(first, second);
    }
}

} // namespace git_sandbox
