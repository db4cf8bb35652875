#pragma once

#include "git_sandbox/runtime/tool_store.hpp"
#include "git_sandbox/secrets/scanner.hpp"
#include "git_sandbox/tree/repository.hpp"

namespace git_sandbox {

struct ProjectLaunch {
    const Scanner& scanner;
    std::string purpose;
    fs::path inbox;
    /// Within the tree.
    std::string folder;
    std::vector<Tool> tools;
    std::vector<LentSecret> lent_secrets;
};

/// What a container has of the host's beside the copy.
struct Borrowed {
    std::vector<Mount> mounts;
    /// A fetch from the project's remotes would bring what its history hides.
    bool has_hidden_secrets = false;
};

/// What any container that works on the project has: its mounts, tools, variables, set-up and services.
Launch project_launch(const Repository& repository, const Backend& backend, const Borrowed& borrowed,
                      const ProjectLaunch& options);

} // namespace git_sandbox
