#pragma once

#include "git_sandbox/run/mounts.hpp"
#include "git_sandbox/runtime/tool_store.hpp"

namespace git_sandbox {

struct ProjectLaunch {
    std::string purpose;
    fs::path inbox;
    /// Within the tree.
    std::string folder;
    std::vector<Tool> tools;
    /// Dependency folders whose manifest has changed since the sandbox last had them.
    Strings outdated;
    std::vector<Loan> loans;
};

/// What any container that works on the project has: its mounts, tools, variables, set-up and services.
Launch project_launch(const Repository& repository, const Backend& backend, const TreeMounts& mounts,
                      const ProjectLaunch& options);

} // namespace git_sandbox
