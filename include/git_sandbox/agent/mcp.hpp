#pragma once

#include "git_sandbox/agent/conversation.hpp"
#include "git_sandbox/agent/porter.hpp"

namespace git_sandbox {

/// Gives the agent the user's MCP servers: local ones inside, and through the host those that mcp.allow and mcp.lend
/// name. Only the user's own files can define those, never the work tree's.
void connect_mcp_servers(const Backend& backend, const HostSetup& setup, const Porter& porter,
                         const std::shared_ptr<ConversationLog>& log, Launch& launch, User& user);

} // namespace git_sandbox
