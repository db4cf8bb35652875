#pragma once

#include <functional>

namespace git_sandbox {

/// Runs the job in a child process, which is killed just before its nth rename, sync or start of a program.
/// With `from_first_sync` the count starts where a transaction begins to write. False where the job got to its end.
bool kill_at_step(std::size_t step, bool from_first_sync, const std::function<void()>& job);

} // namespace git_sandbox
