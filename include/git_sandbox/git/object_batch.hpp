#pragma once

#include "git_sandbox/git/git.hpp"
#include "git_sandbox/git/object_database.hpp"

#include <mutex>
#include <set>
#include <span>

namespace git_sandbox {

struct TreeItem {
    std::string_view path;
    std::uint32_t mode = 0;
    ObjectId id;
};

/// New objects, which are written loose where they are few and else as one pack, as git's fetch does. Thread-safe.
class ObjectBatch {
public:
    /// Those that `known` lacks go to the objects folder `target`.
    ObjectBatch(Git git, const ObjectDatabase& known, fs::path target);

    ObjectId add(const char* type, std::string_view content);
    /// Takes every file of the tree, sorted by path.
    ObjectId add_tree(std::span<const TreeItem> files);
    /// The author is git-sandbox, so no git identity is needed.
    ObjectId add_commit(const ObjectId& tree, const std::vector<ObjectId>& parents, std::string_view message);

    void write();
    /// False where one has gone since, as `git gc --prune=now` can bring about until a ref leads to them.
    bool is_still_there() const;

private:
    void add_to_pack(std::string_view packed);

    Git git_;
    const ObjectDatabase& known_;
    fs::path target_;
    std::mutex mutex_;
    std::set<ObjectId> ids_;
    std::vector<std::pair<const char*, std::string>> loose_;
    Fd pack_;
    std::uint32_t packed_count_ = 0;
};

} // namespace git_sandbox
