#pragma once

#include "git_sandbox/workflow/sandbox.hpp"
#include "git_sandbox/workflow/screen.hpp"

namespace git_sandbox {

struct TreeViewOptions {
    /// The work tree, or a copy of it.
    fs::path tree;
    /// Where the private git directories and the masks are made.
    fs::path folder;
    bool read_only = false;
    /// In place of the top repository's own index.
    fs::path index_file;
};

/// The mounts that show a tree to the agent, at the work tree's own path.
struct TreeView {
    std::vector<Mount> mounts;
    /// What has to exist in the tree to be mounted on. A folder's path ends with a slash.
    Strings mount_points;
    /// The paths that git on the host runs.
    Strings guarded;
    /// Linux drops a mount when the host replaces what is under it, so these inodes must stay.
    std::vector<std::pair<std::string, std::uint64_t>> watched;
    Strings dependency_folders;

    static TreeView build(Workspace& workspace, const Sandbox& sandbox, const Snapshot& snapshot, const Masks& masks,
                          const TreeViewOptions& options);

    void make_mount_points(const fs::path& tree) const;
    /// Why the view no longer holds, or "".
    std::string breach(const fs::path& tree) const;
};

/// Starts the container in a folder of the tree, with the variables that the user passes to their code.
void place_in_tree(Workspace& workspace, const std::string& prefix, ContainerSpec& spec);

fs::path private_git_dir(const fs::path& folder, std::size_t repository);
/// The mask that the agent has, and may edit; and the mask as it was made.
fs::path mask_file(const fs::path& folder, std::size_t index);
fs::path original_mask_file(const fs::path& folder, std::size_t index);

/// Removes mount points again. In the user's own tree only empty folders go.
void remove_mount_points(const fs::path& tree, const Strings& mount_points, bool is_copy);

/// Makes a copy of the snapshot in a new folder, without the files that the masks stand for.
Snapshot copy_tree(const Repository& repository, Snapshot snapshot, const Masks& masks, const fs::path& folder);

/// To be held until the container has started. An engine fills an empty volume from the image, and Docker fails
/// where two containers have it do so at once.
std::optional<FileLock> wait_for_turn_with_volumes(Workspace& workspace);

} // namespace git_sandbox
