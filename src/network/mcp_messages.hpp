#pragma once

#include "git_sandbox/network/proxy.hpp"

namespace git_sandbox {

/// Tells the server's `on_call` of each call in a message or a batch. Returns that as one line which can be read in
/// only one way, or "" where it is not JSON.
std::string note_calls(std::string_view message, const McpServer& server);

/// Starts the server's program on the host, and joins it to the socket until either ends. Only messages that were
/// counted reach it.
void serve_with_program(const McpServer& server, int socket, std::string unread, const std::atomic<bool>& stopping);

} // namespace git_sandbox
