#pragma once

namespace git_sandbox::guest {

/// Answers the host's requests about the agent's copy, until the input ends.
void serve_copy(int input, int output);

} // namespace git_sandbox::guest
