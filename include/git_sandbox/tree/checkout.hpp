#pragma once

#include "git_sandbox/config/settings.hpp"
#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// A folder in which a commit was checked out, compared with that commit. No symlink is followed to read it, and its
/// own `.git` is passed over. Paths are within the folder.
struct Checkout {
    /// What `git add -A` would stage. The new sides are not stored.
    std::vector<Change> changes;
    /// The files that neither the commit nor those changes hold, and the dependency folders.
    std::vector<Entry> rest;

    struct Place {
        fs::path root;
        std::string folder;
    };

    /// A file that `top` leaves out of a sparse checkout does not count as deleted.
    static Checkout compare(const Repository& repository, const Place& place, const ObjectId& commit,
                            const GitState& top, const Settings::Storage& settings);
};

/// The change from one commit or tree to another.
std::vector<Change> changes_between(const Repository& repository, const ObjectId& from, const ObjectId& to);

/// The same changes below a folder.
std::vector<Change> moved_below(std::string_view folder, std::vector<Change> changes);

} // namespace git_sandbox
