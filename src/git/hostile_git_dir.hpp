#pragma once

#include "git_sandbox/git/agent_history.hpp"

namespace git_sandbox {

/// Reads an agent's git directory as data: regular files only, of bounded size, reached through no symlink.
class HostileGitDir {
public:
    explicit HostileGitDir(const fs::path& folder);

    /// HEAD, stashes, and the refs that differ from `before`.
    AgentHistory read_refs(const GitState& before) const;
    std::vector<AgentWorktree> read_worktrees() const;
    /// Copies loose objects and packs, and nothing else, into a clean objects folder.
    void copy_objects(const Git& git, const fs::path& quarantine) const;
    /// Copies the Git LFS objects whose content matches their name.
    void copy_lfs_objects(const fs::path& target) const;
    /// Empty for anything but a regular file.
    std::string read(const std::string& path) const;

private:
    std::map<std::string, ObjectId> all_refs() const;
    Strings files_below(const std::string& folder) const;
    void copy(const std::string& path, const fs::path& target) const;
    fs::path folder_;
    Fd root_;
};

} // namespace git_sandbox
