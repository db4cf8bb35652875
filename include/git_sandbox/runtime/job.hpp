#pragma once

#include "git_sandbox/runtime/session.hpp"

namespace git_sandbox {

struct JobResult {
    Outcome outcome;
    std::string out;
    /// The last lines of its stderr.
    std::string errors;
};

/// Runs a command of our own in a sandbox with no work tree. Each line of its stderr is shown as progress.
JobResult run_job(const Backend& backend, const std::string& purpose, const Strings& command,
                  const std::vector<Mount>& mounts, User& user);
/// The same, where the caller fills the launch in.
JobResult run_job(const Backend& backend, const std::string& purpose, const std::function<void(Launch&)>& fill_in,
                  User& user);

/// The back end for a job that fetches packages: it may reach these groups, and the hosts that the user has named.
Backend with_network_for(Backend backend, const Strings& groups);

} // namespace git_sandbox
