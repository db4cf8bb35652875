#pragma once

#include <cstddef>
#include <functional>
#include <thread>

namespace git_sandbox {

unsigned worker_count();

/// Runs the job once on each worker, one of which is this thread. Rethrows the first failure.
void on_workers(unsigned workers, const std::function<void()>& job);

/// Calls the job with each index below the count.
void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job, unsigned workers = worker_count());

} // namespace git_sandbox
