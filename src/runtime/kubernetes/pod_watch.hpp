#pragma once

#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/runtime/engine.hpp"

namespace git_sandbox {

/// Follows the pod that has a label, with one kubectl for all of its changes.
class PodWatch {
public:
    PodWatch(const Engine& engine, const std::string& selector);

    /// Waits a moment for news, and returns the pod as it was last seen: null until there is one.
    /// Throws an Error where kubectl cannot watch.
    const Json& latest();

private:
    Command command_;
    TempFolder scratch_;
    Fd news_;
    std::optional<Process> kubectl_;
    std::chrono::steady_clock::time_point started_;
    std::string unread_;
    Json pod_;
};

} // namespace git_sandbox
