#pragma once

#include "git_sandbox/tree/repository.hpp"

namespace git_sandbox {

/// A path in the work tree, or in one of our own folders.
struct Place {
    /// Within `.git/sandbox`, so that the repository can move. Empty for the work tree.
    std::string folder;
    std::string path;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Place, folder, path)

/// Renames through directory handles, so a folder that was swapped for a symlink leads nowhere. It never overwrites.
class Mover {
public:
    Mover(const Repository& repository, fs::path tree) : tree_(std::move(tree)), own_(repository.sandbox_folder()) {}

    fs::path root_of(const Place& place) const { return place.folder.empty() ? tree_ : own_ / place.folder; }

    std::optional<Entry> find(const Place& place) const;
    /// In our own folders, those above the target are made.
    void move(const Place& from, const Place& to) const;
    void set_permissions(const Place& place, unsigned permissions) const;

private:
    fs::path tree_;
    fs::path own_;
};

} // namespace git_sandbox
