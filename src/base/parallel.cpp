#include "git_sandbox/base/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>
#include <vector>

namespace git_sandbox {

unsigned worker_count()
{
    // Past this, the disk is the limit and each thread's buffers only cost memory.
    return std::clamp(std::thread::hardware_concurrency(), 1U, 16U);
}

void on_workers(unsigned workers, const std::function<void()>& job)
{
    std::vector<std::future<void>> others;
    for (unsigned i = 1; i < workers; ++i)
        others.push_back(std::async(std::launch::async, job));
    job();
    for (auto& other : others)
        other.get();
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& job, unsigned workers)
{
    std::atomic<std::size_t> next = 0;
    on_workers(static_cast<unsigned>(std::min<std::size_t>(workers, count)), [&] {
        try {
            for (auto index = next++; index < count; index = next++)
                job(index);
        } catch (...) {
            next = count;
            throw;
        }
    });
}

} // namespace git_sandbox
