#pragma once

#include "git_sandbox/git/git_state.hpp"

namespace git_sandbox {

struct PrivateGitOptions {
    /// Where to make the directory on the host.
    fs::path folder;
    /// The container's folder for the real objects.
    std::string borrowed_root;
    /// Paths that `git add` should pass over, relative to this repository.
    Strings hidden;
    /// With this it is a shallow clone of about so many commits, and borrows a pack of its own in place of all objects.
    unsigned recent_commits = 0;
};

/// A host path that the private git directory expects to find, read-only, in the container.
struct Borrowed {
    fs::path source;
    std::string target;
};

/// Makes the git directory that the agent gets: copies of HEAD, refs and index, and a config from an allow-list.
std::vector<Borrowed> make_private_git_dir(const Git& git, const GitState& state,
                                           const std::vector<Git::Setting>& config, const PrivateGitOptions& options);

/// The line of an ignore file that matches this path alone.
std::string exclude_pattern(std::string_view path);

/// For one that has just been made.
void add_setting(const fs::path& private_git_dir, const std::string& key, const std::string& value);

} // namespace git_sandbox
