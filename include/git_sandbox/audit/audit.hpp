#pragma once

#include "git_sandbox/audit/release.hpp"
#include "git_sandbox/audit/report.hpp"
#include "git_sandbox/config/settings.hpp"

#include <functional>

namespace git_sandbox {

/// Reads a file by its path from the top. Nothing where there is none; throws an Error where it cannot be read.
using TreeReader = std::function<std::optional<std::string>(const std::string&)>;

struct ChangedFile {
    std::string path;
    bool exists = true;
    bool is_symlink = false;
    bool is_ignored = false;
    /// Its text must not be quoted.
    bool holds_secret = false;
    bool gained_setuid = false;
    /// For a submodule, the commits. Either may be empty.
    std::string commit_before;
    std::string commit_after;
};

struct AuditInput {
    std::vector<ChangedFile> files;
    TreeReader before;
    TreeReader after;
    std::function<bool(const std::string&)> exists_after;
};

/// Everything that needs no network: dependency changes with their checks, and files that run on the host.
AuditReport audit_offline(const AuditInput& input);

/// Adds what OSV and the registries know. What cannot be learned is listed in `not_checked`.
void audit_online(AuditReport& report, const Settings::Audit& settings);

/// Lists in `not_checked` the packages that arrived without a full vetting.
void add_unvetted(const std::vector<Fetched>& fetched, AuditReport& report);

} // namespace git_sandbox
