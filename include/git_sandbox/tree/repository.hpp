#pragma once

#include "git_sandbox/git/git.hpp"
#include "git_sandbox/git/index.hpp"
#include "git_sandbox/git/object_database.hpp"
#include "git_sandbox/tree/entry.hpp"
#include "git_sandbox/tree/private_store.hpp"

namespace git_sandbox {

/// The user's repository, and the two places that hold snapshots' contents.
class Repository {
public:
    explicit Repository(Git git);

    const Git& git() const { return git_; }

    /// The top repository for "", else the submodule or nested repository there, if it still is one.
    std::optional<Git> git_at(const std::string& prefix) const;

    const fs::path& root() const { return git_.work_tree; }

    /// The current folder within the tree.
    std::string prefix() const { return relative_within(fs::current_path(), root()).value_or(""); }

    /// A path that the user typed, within the tree.
    std::string tree_path(const std::string& typed) const;

    /// `.git/sandbox`, which only the user can read. Made on first use.
    fs::path sandbox_folder() const;

    const ObjectDatabase& objects() const { return objects_; }

    const PrivateStore& store() const { return store_; }

    /// Reads all of the content, to see that it is there and has its id.
    bool is_whole(const Entry& stored) const;
    /// These two check that as well, and throw an Error. The descriptor must be open for reading too.
    std::string read(const Entry& stored) const;
    void copy_to(const Entry& stored, int fd) const;
    /// A blob of the repository's as an entry. None for a file that is not there, and for a submodule.
    std::optional<Entry> entry_for(const IndexEntry& blob) const;
    /// The entry with other content, kept in the private store.
    Entry with_content(Entry entry, std::string_view content) const;

private:
    Git git_;
    ObjectDatabase objects_;
    PrivateStore store_;
};

} // namespace git_sandbox
