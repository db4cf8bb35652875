#pragma once

#include "git_sandbox/audit/report.hpp"

namespace git_sandbox {

/// The advisories that affect each package, from OSV's exports unpacked as FOLDER/ECOSYSTEM/ID.json.
std::vector<Strings> search_osv_database(const fs::path& folder, const std::vector<DependencyChange*>& changes);

} // namespace git_sandbox
