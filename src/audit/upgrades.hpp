#pragma once

#include "git_sandbox/audit/report.hpp"

namespace git_sandbox {

/// "upgraded", "downgraded" or "", for two versions or ranges.
std::string direction_of(const std::string& ecosystem, std::string_view from, std::string_view to);

/// Where a manifest moves a package to another version and a transitive copy has one of the two, its lockfile only
/// gains or loses a line. This makes that line the same change as the manifest's.
void join_upgrades(std::vector<DependencyChange>& changes);

} // namespace git_sandbox
