#pragma once

#include "git_sandbox/workflow/scanner.hpp"
#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// The three steps that every snapshot takes: survey, scan, store. The scan decides what may enter the repository.
class Capture {
public:
    /// `base` is the state before an agent had the tree, and null where the tree is all the user's own.
    Capture(Workspace& workspace, fs::path tree, const Snapshot* base);

    ScanResult scan(Scanner::Purpose purpose);
    /// Scans, if that has not been done, and saves the snapshot in the run under this name.
    const Snapshot& store(Run& run, const std::string& name);

    Snapshot listing;
    Scanner& scanner();

private:
    Workspace& workspace_;
    fs::path tree_;
    bool has_base_;
    std::future<void> objects_opened_;
    bool is_scanned_ = false;
    std::unique_ptr<Scanner> scanner_;
};

std::unique_ptr<Scanner> make_scanner(Workspace& workspace);

/// Begins a run, and keeps in it the files that steer git-sandbox, as they are now.
Run begin_run(Workspace& workspace, RunRecord::Kind kind, const std::string& agent);

} // namespace git_sandbox
