#pragma once

#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

/// Rolls back a decision, and finishes the runs, whose process is gone, and tells the user of each.
void recover_abandoned(const Repository& repository, Journal& journal, User& user);

} // namespace git_sandbox
