#pragma once

#include "git_sandbox/workflow/run.hpp"
#include "git_sandbox/workflow/scanner.hpp"

namespace git_sandbox {

Json record_json(const RunRecord& record);
Json run_json(const Run& run);
Json audit_json(const AuditReport& report);
/// gitleaks' report, with every secret redacted.
Json findings_json(const std::vector<Finding>& findings);

Json findings_sarif(const std::vector<Finding>& findings);
Json audit_sarif(const AuditReport& report);
std::string audit_markdown(const AuditReport& report);

} // namespace git_sandbox
