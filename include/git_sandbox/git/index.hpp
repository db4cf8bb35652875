#pragma once

#include "git_sandbox/base/files.hpp"
#include "git_sandbox/config/load.hpp"
#include "git_sandbox/git/git.hpp"

namespace git_sandbox {

struct IndexEntry {
    enum Flag : std::uint32_t { assume_unchanged = 0x8000, intent_to_add = 0x20000000, skip_worktree = 0x40000000 };

    std::string path;
    ObjectId id;
    std::uint32_t mode = 0;
    std::uint32_t flags = 0;
    /// As git last saw the file, with the inode and size cut to 32 bits.
    FileIdentity seen;

    bool operator==(const IndexEntry& other) const
    {
        return id == other.id && mode == other.mode && flags == other.flags && path == other.path;
    }

    bool describes(const FileIdentity& file) const { return seen == as_git_sees(file); }

    static FileIdentity as_git_sees(const FileIdentity& file)
    {
        return {file.inode & 0xffffffffU, file.size & 0xffffffffU, file.ctime_ns};
    }
};

struct Index {
    /// Sorted by path, and without those that are in conflict.
    std::vector<IndexEntry> entries;
    /// As Unfinished has them.
    std::map<std::string, std::vector<IndexEntry>> conflicts;
};

/// The sorted entries of an index. A command holds several views, most with the same index, so copies share them.
class SharedIndex {
public:
    SharedIndex() = default;

    explicit SharedIndex(std::vector<IndexEntry> entries)
        : entries_(std::make_shared<const std::vector<IndexEntry>>(std::move(entries)))
    {
    }

    const std::vector<IndexEntry>& operator*() const { return entries_ ? *entries_ : none; }

    const std::vector<IndexEntry>* operator->() const { return &**this; }

    bool operator==(const SharedIndex& other) const { return entries_ == other.entries_ || **this == *other; }

    /// As write_index_entries does on disk. Other copies stay as they are.
    void set(std::vector<IndexEntry> entries);
    /// For two that were read apart. It does nothing unless they are the same in all.
    void share_with(const SharedIndex& other);

private:
    static inline const std::vector<IndexEntry> none;
    std::shared_ptr<const std::vector<IndexEntry>> entries_;
};

Index read_index(const Git& git);
/// Sets these entries, flags too. One with no mode is removed.
void write_index_entries(const Git& git, const std::vector<IndexEntry>& entries);
/// What write_index_entries needs to turn one list into the other.
std::vector<IndexEntry> entries_between(const std::vector<IndexEntry>& from, const std::vector<IndexEntry>& to);

/// The files of a commit or tree, as index entries.
std::vector<IndexEntry> list_tree(const Git& git, const ObjectId& tree);
/// The repository with a new index at `file` that holds this tree.
Git with_index_of(const Git& git, const ObjectId& tree, const fs::path& file);
/// The tree of a commit, with these entries set.
ObjectId write_tree_with(const Git& git, const ObjectId& commit, const std::vector<IndexEntry>& entries);

} // namespace git_sandbox
