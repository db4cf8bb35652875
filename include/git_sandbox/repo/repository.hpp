#pragma once

#include "git_sandbox/repo/entry.hpp"
#include "git_sandbox/repo/git.hpp"
#include "git_sandbox/repo/object_database.hpp"
#include "git_sandbox/repo/private_store.hpp"

namespace git_sandbox {

/// Larger files are never held in memory: they are copied as streams, and not diffed or merged.
inline constexpr std::uint64_t large_file_size = std::uint64_t{32} << 20U;

/// The user's repository, and the two places that hold snapshots' contents.
class Repository {
public:
    explicit Repository(Git git);

    const Git& git() const { return git_; }

    /// The top repository for "", else the submodule or nested repository there, if it still is one.
    std::optional<Git> git_at(const std::string& prefix) const;

    const fs::path& root() const { return git_.work_tree; }

    /// `.git/sandbox`, which only the user can read. Made on first use.
    fs::path sandbox_folder() const;

    const ObjectDatabase& objects() const { return objects_; }

    const PrivateStore& store() const { return store_; }

    std::string read(const Entry& stored) const;
    void copy_to(const Entry& stored, int fd) const;
    /// The entry with other content, kept in the private store.
    Entry with_content(Entry entry, std::string_view content) const;

private:
    Git git_;
    ObjectDatabase objects_;
    PrivateStore store_;
};

} // namespace git_sandbox
