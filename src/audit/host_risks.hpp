#pragma once

#include "git_sandbox/audit/audit.hpp"

namespace git_sandbox {

/// Adds the changed files that a host tool executes, and those that hide something from a reader.
void add_host_risks(const AuditInput& input, AuditReport& report);

} // namespace git_sandbox
