#pragma once

#include "osv_advisory.hpp"

namespace git_sandbox {

/// The advisories of each package, from OSV's exports unpacked as FOLDER/ECOSYSTEM/ID.json.
std::vector<Advisories> search_osv_database(const fs::path& folder, const std::vector<DependencyChange*>& changes);

} // namespace git_sandbox
