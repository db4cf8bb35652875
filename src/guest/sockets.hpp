#pragma once

#include "git_sandbox/base/fd.hpp"

#include <cstdint>
#include <string>

namespace git_sandbox::guest {

/// Each returns no descriptor on failure.
Fd listen_on_loopback(std::uint16_t port);
Fd connect_to_loopback(std::uint16_t port);
/// Listens on one address, and lets a server of the agent's have the same port on all others.
Fd share_port(int type, std::uint32_t address, std::uint16_t port);
Fd accept_from(int listener);
/// A path that starts with "@" is an abstract one.
Fd listen_at(const std::string& path);
Fd connect_to(const std::string& path);

} // namespace git_sandbox::guest
