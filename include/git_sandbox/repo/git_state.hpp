#pragma once

#include "git_sandbox/base/files.hpp"
#include "git_sandbox/repo/by_path.hpp"
#include "git_sandbox/repo/git.hpp"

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
    /// The file that `index` was read from. None where the same file could give another answer later.
    FileIdentity index_file;

    static GitState read(const Git& git, const std::string& prefix);
    /// Takes the index over from an earlier state, where its file is provably the same. The clock is the file system's.
    static GitState read_again(const Git& git, GitState earlier, std::int64_t clock_ns);
    ObjectId ref(const std::string& name) const;
    const IndexEntry* staged(std::string_view path) const;
};

/// Sets these entries, flags too. One with no mode is removed.
void write_index_entries(const Git& git, const std::vector<IndexEntry>& entries);
/// The files of a commit or tree, as index entries.
std::vector<IndexEntry> list_tree(const Git& git, const ObjectId& tree);
void point_head(const Git& git, const std::string& head_ref, const ObjectId& head);

} // namespace git_sandbox
