#pragma once

#include "agent_launch.hpp"

namespace git_sandbox {

/// A container that has ended.
struct Ended {
    TreeMounts mounts;
    Launch launch;
    Outcome& outcome;
};

/// Where it was killed because the user saved a masked file, offers to go on: in another container of the same run,
/// with a new mask and the same conversation. The outcome becomes that of them all.
void go_on_with_new_masks(const Repository& repository, const RunInputs& inputs, const Prepared& prepared,
                          const RunRequest& request, const Run& run, Ended ended, User& user);

} // namespace git_sandbox
