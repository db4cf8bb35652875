#pragma once

#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/git/object_id.hpp"

#include <set>

namespace git_sandbox {

/// Contents that must not enter the repository's objects, as plain files named by their object ids.
/// They are not compressed, so a file system with reflinks keeps them for free.
class PrivateStore {
public:
    explicit PrivateStore(fs::path folder) : folder_(std::move(folder)) {}

    fs::path path_of(const ObjectId& id) const { return folder_ / id.hex(); }

    /// Reads the file only where something has written to it since it was stored.
    bool contains(const ObjectId& id, std::uint64_t size) const;
    /// Reads it in any case.
    bool is_whole(const ObjectId& id) const;

    ObjectId add(std::string_view content) const;
    /// The id is that of the copy, so it is right even where the file changes meanwhile.
    ObjectId add_file(int fd) const;
    /// Returns the bytes freed.
    std::uint64_t keep_only(const std::set<ObjectId>& wanted) const;

private:
    fs::path folder_;
};

} // namespace git_sandbox
