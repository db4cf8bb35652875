#pragma once

#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/journal.hpp"
#include "git_sandbox/secrets/scanner.hpp"

namespace git_sandbox {

struct ScanRequest {
    /// As the user typed them. None is the whole tree, or the current folder outside a repository.
    Strings paths;
    bool use_cache = true;
    /// Accept what is found. With no paths, that is only what git tracks and what the latest run added:
    /// accepting an ignored .env would take its mask away.
    bool accept = false;
};

ScanResult scan_work_tree(const Repository& repository, Journal& journal, const RunInputs& inputs,
                          const ScanRequest& request);
ScanResult scan_staged(const Repository& repository, const RunInputs& inputs, const ScanRequest& request);
/// The paths are revisions here, as for `git log`. None is every ref but our own.
ScanResult scan_history(const Repository& repository, const RunInputs& inputs, const ScanRequest& request);
/// Files and folders outside any repository.
ScanResult scan_plain(const Settings& settings, const ScanRequest& request);

} // namespace git_sandbox
