#pragma once

#include "git_sandbox/audit/report.hpp"
#include "git_sandbox/workflow/workspace.hpp"

namespace git_sandbox {

/// Audits the changes from one snapshot to another.
AuditReport audit_changes(Workspace& workspace, const Snapshot& before, const Snapshot& after,
                          const std::vector<Change>& changes, const std::vector<AgentHistory>& histories);

/// The same for two revisions, as of a pull request.
AuditReport audit_revisions(Workspace& workspace, const std::string& from, const std::string& to);

} // namespace git_sandbox
