#pragma once

namespace git_sandbox::guest {

// What only a pod needs.

/// Keeps a container up for the host's commands: until SIGUSR1, or until the agent's init has long been gone.
int stay();

/// Takes addresses and ports, in turns. Prints those that take a connection, or else "closed".
int probe(char** places);

/// A pod's spec cannot limit processes or open files. False where those that the variables name cannot be set.
bool apply_resource_limits();

} // namespace git_sandbox::guest
