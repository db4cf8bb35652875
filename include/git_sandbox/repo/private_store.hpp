#pragma once

#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/repo/object_id.hpp"

#include <set>

namespace git_sandbox {

/// Contents that must not enter the repository's objects, as plain files named by their object ids.
/// They are not compressed, so a file system with reflinks keeps them for free.
class PrivateStore {
public:
    explicit PrivateStore(fs::path folder) : folder_(std::move(folder)) {}

    fs::path path_of(const ObjectId& id) const { return folder_ / id.hex(); }

    bool contains(const ObjectId& id) const { return fs::exists(path_of(id)); }

    ObjectId add(std::string_view content) const;
    /// The id is that of the copy, so it is right even where the file changes meanwhile.
    ObjectId add_file(int fd) const;
    /// Returns the bytes freed.
    std::uint64_t keep_only(const std::set<ObjectId>& wanted) const;

private:
    fs::path folder_;
};

} // namespace git_sandbox
