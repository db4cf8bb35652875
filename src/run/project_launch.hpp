#pragma once

#include "git_sandbox/runtime/tool_store.hpp"
#include "git_sandbox/tree/repository.hpp"

namespace git_sandbox {

struct ProjectLaunch {
    std::string purpose;
    fs::path inbox;
    /// Within the tree.
    std::string folder;
    std::vector<Tool> tools;
    std::vector<Loan> loans;
};

/// What any container that works on the project has: its mounts, tools, variables, set-up and services.
Launch project_launch(const Repository& repository, const Backend& backend, const std::vector<Mount>& borrowed,
                      const ProjectLaunch& options);

} // namespace git_sandbox
