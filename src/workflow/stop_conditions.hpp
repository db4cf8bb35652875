#pragma once

#include "git_sandbox/workflow/run.hpp"
#include "git_sandbox/workflow/sandbox.hpp"

namespace git_sandbox {

/// Tells why a run should be stopped now, or "": `git sandbox stop`, the timeout, or a disk that is filling up.
class StopConditions {
public:
    StopConditions(const Sandbox& sandbox, const Run& run, const fs::path& tree);
    std::string operator()() const;

private:
    fs::path request_file_;
    std::chrono::seconds timeout_;
    std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
    /// Each folder, and the free space below which the run is stopped.
    std::vector<std::pair<fs::path, std::uint64_t>> floors_;
};

} // namespace git_sandbox
