#pragma once

#include "git_sandbox/runtime/backend.hpp"

namespace git_sandbox {

/// Takes the agent through one turn, with an empty home and a made-up key, against a scripted model behind the relay.
/// Throws an Error that says how far it came.
void try_agent(Backend backend, const Agent& agent, User& user);

} // namespace git_sandbox
