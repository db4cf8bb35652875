#pragma once

#include "git_sandbox/audit/audit.hpp"

namespace git_sandbox {

/// Compares each changed manifest and lockfile, as parsed, and adds the changes with their offline checks.
void add_dependency_changes(const AuditInput& input, AuditReport& report);

} // namespace git_sandbox
