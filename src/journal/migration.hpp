#pragma once

#include "git_sandbox/base/user.hpp"
#include "git_sandbox/tree/repository.hpp"

namespace git_sandbox {

/// Writes the journal from the `run.json` files of format 1. Those stay, and after a crash it can be run again.
void migrate_format_1(const Repository& repository, User& user);

} // namespace git_sandbox
