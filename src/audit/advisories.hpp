#pragma once

#include "git_sandbox/audit/release.hpp"
#include "git_sandbox/audit/report.hpp"
#include "git_sandbox/config/settings.hpp"

namespace git_sandbox {

/// Flags known vulnerabilities and malware, and lists the versions that cannot be told from an advisory's. Throws an
/// Error that says why it could not ask.
void add_advisories(const std::vector<DependencyChange*>& changes, const Settings::Audit& settings,
                    Strings& not_checked);

/// For each, the ids of the advisories that call it malware. Throws in the same way.
std::vector<Strings> malware_among(const std::vector<Release>& releases, const Settings::Audit& settings);

} // namespace git_sandbox
