#pragma once

#include "git_sandbox/audit/report.hpp"
#include "git_sandbox/config/settings.hpp"

namespace git_sandbox {

/// Fills in a page's {name} and {version}, each in the form that its registry wants.
std::string with_names(std::string page, const std::string& name, const std::string& version);

/// Flags direct additions that their registry does not have, or has had for only days. False where a look-up failed.
bool add_registry_facts(const std::vector<DependencyChange*>& changes, const Settings::Audit& settings,
                        Strings& not_checked);

} // namespace git_sandbox
