#pragma once

#include "git_sandbox/run/screen.hpp"
#include "git_sandbox/runtime/backend.hpp"
#include "git_sandbox/runtime/session.hpp"
#include "git_sandbox/runtime/volumes.hpp"
#include "git_sandbox/tree/copy.hpp"

namespace git_sandbox {

struct MountOptions {
    /// The work tree, or a copy of it.
    fs::path tree;
    /// Where the private git directories and the masks are made.
    fs::path folder;
    bool read_only = false;
    InstallOwners owners;
    /// Masks the commit hooks. With none, the container gets no hooks.
    const Scanner* scanner = nullptr;
    /// For a view whose HEAD is not the repository's: nothing is staged.
    bool resets_index = false;
    /// For a container that needs objects to which no branch leads. Otherwise a remote engine gets the recent ones.
    bool needs_all_objects = false;
    /// A copy of the index from when the view was made, where that was a while ago.
    fs::path index;
};

/// The mounts that show a tree to the agent, at the work tree's own path.
struct TreeMounts {
    std::vector<Mount> mounts;
    /// What has to exist in the tree to be mounted on. A folder's path ends with a slash.
    Strings mount_points;
    /// The paths that git on the host runs.
    Strings guarded;
    /// The paths that are mounted over in the real tree, and their inodes.
    std::vector<std::pair<std::string, std::uint64_t>> watched;
    /// Those that the host has, and all that have a volume.
    Strings dependency_folders;
    Strings install_folders;
    /// For each slot that enter.sh is to fill, its name for the user.
    std::map<std::size_t, std::string> slots;
    /// Some folder is mounted on itself.
    bool has_pinned_folders = false;

    static TreeMounts plan(const Repository& repository, const Backend& backend, const View& view, const Masks& masks,
                           const MountOptions& options);

    void make_mount_points(const fs::path& tree) const;
};

/// Removes mount points again. In the user's own tree only empty folders go.
void remove_mount_points(const fs::path& tree, const Strings& mount_points, bool is_copy);

/// copy_tree, without the files that the masks stand for.
View copy_without_masked(const Repository& repository, View snapshot, const Masks& masks, const fs::path& folder,
                         Spare use);

} // namespace git_sandbox
