#pragma once

#include "git_sandbox/workflow/scanner.hpp"
#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

struct ScanRequest {
    /// As the user typed them. None is the whole tree, or the current folder outside a repository.
    Strings paths;
    bool use_cache = true;
    /// Accept what is found. With no paths, that is only what git tracks and what the latest run added:
    /// accepting an ignored .env would take its mask away.
    bool accept = false;
};

ScanResult scan_work_tree(Workspace& workspace, const ScanRequest& request);
ScanResult scan_staged(Workspace& workspace, const ScanRequest& request);
/// The paths are revisions here, as for `git log`. None is every ref but our own.
ScanResult scan_history(Workspace& workspace, const ScanRequest& request);
/// Files and folders outside any repository.
ScanResult scan_plain(const Settings& settings, const ScanRequest& request);

} // namespace git_sandbox
