#pragma once

#include "git_sandbox/exchange/open_copy.hpp"
#include "git_sandbox/journal/held.hpp"
#include "git_sandbox/runtime/session.hpp"

namespace git_sandbox {

/// For Exchange::on_held. It tells the user at once, as of a refused host, and leaves the list where the agent's status
/// line and its hook read it. All arguments must outlive it.
std::function<void(const std::vector<HeldFile>&)> announcer_of_held(const Launch& launch, OpenCopy& open, User& user);

} // namespace git_sandbox
