#pragma once

#include "git_sandbox/config/layers.hpp"

namespace git_sandbox {

struct Flag {
    std::string name;
    std::string key;
    std::string value;
};

/// A repository's config file, or another tool's that can loosen the sandbox. Trust is given to one content in one
/// repository.
struct RepositoryConfig {
    /// The repository's git directory, which its worktrees share.
    fs::path repository;
    std::string text;
    /// The content of the Dockerfile that the text names, since that runs too.
    std::string dockerfile;

    bool is_trusted() const;
    void trust() const;
};

fs::path user_config_path();
/// Hosts kept by `allow --save`, one a line. They have a file of their own, so the user's config is never rewritten.
fs::path saved_hosts_path();

Layers load_layers(const std::optional<RepositoryConfig>& repository, const std::vector<Flag>& flags);

enum class Profile : unsigned char { apply, is_applied };
void add_flags(Layers& layers, const std::vector<Flag>& flags, Profile profile);

} // namespace git_sandbox
