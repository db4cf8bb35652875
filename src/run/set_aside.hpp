#pragma once

#include "git_sandbox/journal/run.hpp"

namespace git_sandbox {

/// Moves out of the tree whatever git on the host would run, and puts back what was there. One that cannot be moved is
/// a finding, and does not hold up the others. True where there was any.
bool set_aside_plants(const Repository& repository, const Run& run, const fs::path& tree, const View& listing,
                      RunEvents& events);

} // namespace git_sandbox
