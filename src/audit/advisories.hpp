#pragma once

#include "git_sandbox/audit/report.hpp"
#include "git_sandbox/config/settings.hpp"

namespace git_sandbox {

bool is_in_osv(const std::string& ecosystem);

/// Flags known vulnerabilities and malware. Throws an Error that says why it could not.
void add_advisories(const std::vector<DependencyChange*>& changes, const Settings::Audit& settings);

} // namespace git_sandbox
