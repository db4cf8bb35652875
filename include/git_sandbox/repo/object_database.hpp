#pragma once

#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/repo/object_id.hpp"

#include <future>
#include <memory>
#include <span>

namespace git_sandbox {

inline constexpr std::uint32_t file_mode = 0100644;
inline constexpr std::uint32_t executable_mode = 0100755;
inline constexpr std::uint32_t symlink_mode = 0120000;
inline constexpr std::uint32_t gitlink_mode = 0160000;

struct TreeItem {
    std::string_view path;
    std::uint32_t mode = 0;
    ObjectId id;
};

/// libgit2, opened on an objects folder alone. It never reads a repository's config, refs or index. Thread-safe.
class ObjectDatabase {
public:
    explicit ObjectDatabase(const fs::path& objects);
    ObjectDatabase(const ObjectDatabase&) = delete;
    ObjectDatabase& operator=(const ObjectDatabase&) = delete;
    ~ObjectDatabase();

    /// libgit2 is slow to start, so a caller with other work to do first can have it started meanwhile.
    /// A failure shows at the first use.
    std::future<void> open_in_background() const;

    bool contains(const ObjectId& id) const;
    /// Nothing for a missing object.
    std::optional<std::uint64_t> size_of(const ObjectId& id) const;
    std::string read(const ObjectId& id) const;
    ObjectId write_blob(std::string_view content) const;
    /// Takes every file of the tree, sorted by path. The objects that they name need not be here.
    ObjectId write_tree(std::span<const TreeItem> files) const;
    /// The author is git-sandbox, so no git identity is needed.
    ObjectId write_commit(const ObjectId& tree, const std::vector<ObjectId>& parents, std::string_view message) const;

private:
    struct Opened;
    std::unique_ptr<Opened> opened_;
};

} // namespace git_sandbox
