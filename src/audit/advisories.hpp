#pragma once

#include "git_sandbox/audit/report.hpp"
#include "git_sandbox/config/settings.hpp"

namespace git_sandbox {

/// Flags known vulnerabilities and malware, and lists the versions that cannot be told from an advisory's. Throws an
/// Error that says why it could not ask.
void add_advisories(const std::vector<DependencyChange*>& changes, const Settings::Audit& settings,
                    Strings& not_checked);

} // namespace git_sandbox
