#pragma once

#include "git_sandbox/repo/restore_plan.hpp"
#include "git_sandbox/repo/tree_path.hpp"

namespace git_sandbox {

/// Changes a tree through directory handles, so a folder that was swapped for a symlink leads nowhere.
class TreeWriter {
public:
    TreeWriter(const Repository& repository, const fs::path& tree);

    /// Each file is replaced in one step, so after a crash a new plan finishes the job.
    void carry_out(const RestorePlan& plan) const;
    /// Copies the stored entries into this empty tree, from `source` where it still holds them.
    /// Returns the snapshot with the identities of the copies.
    Snapshot fill_from(Snapshot snapshot, const fs::path& source) const;

private:
    void remove(const TreePath& path, Entry::Kind kind) const;
    void create(const TreePath& path, const Entry& entry, int same_content = -1) const;
    void set_permissions(const TreePath& path, std::uint16_t permissions) const;
    bool move(const TreePath& from, const TreePath& to) const;

    const Repository& repository_;
    Fd root_;
    fs::path tree_;
};

} // namespace git_sandbox
