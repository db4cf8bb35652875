#pragma once

#include "git_sandbox/config/agent.hpp"
#include "git_sandbox/secrets/scanner.hpp"

namespace git_sandbox {

/// Puts the user's instructions, skills and settings for an agent in the inbox, from where they are copied home.
/// Secrets in them are masked.
void hand_in_agent_files(const Agent& agent, const Scanner& scanner, const fs::path& inbox);

} // namespace git_sandbox
