#include "kill_switch.hpp"

#include "test_repo.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>

namespace {

std::atomic<std::size_t> steps_left;
std::atomic<bool> is_counting;
bool is_doomed = false;

void take_step()
{
    if (is_counting && steps_left-- == 0)
        static_cast<void>(std::raise(SIGKILL));
}

} // namespace

// The linker sends the product's calls here (--wrap in CMakeLists.txt).
// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

decltype(renameat) __real_renameat;
decltype(renameat2) __real_renameat2;
decltype(posix_spawnp) __real_posix_spawnp;

int __wrap_renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags)
{
    take_step();
    return __real_renameat2(from_folder, from, to_folder, to, flags);
}

int __wrap_renameat(int from_folder, const char* from, int to_folder, const char* to)
{
    take_step();
    return __real_renameat(from_folder, from, to_folder, to);
}

int __wrap_posix_spawnp(pid_t* pid, const char* file, const posix_spawn_file_actions_t* actions,
                        const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment)
{
    take_step();
    return __real_posix_spawnp(pid, file, actions, attributes, arguments, environment);
}

/// No test here cuts the power, and a real one would wait for all else on the disk.
int __wrap_syncfs(int /*fd*/)
{
    is_counting = is_doomed;
    take_step();
    return 0;
}
}

// NOLINTEND(bugprone-reserved-identifier)

bool git_sandbox::kill_at_step(std::size_t step, bool from_first_sync, const std::function<void()>& job)
{
    const auto child = ::fork();
    if (child == 0) {
        steps_left = step;
        is_doomed = true;
        is_counting = !from_first_sync;
        refusal_of(job);
        ::_exit(0);
    }
    int status = 0;
    ::waitpid(child, &status, 0);
    if (status != 0 && (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL))
        throw std::runtime_error("the job crashed by itself");
    return status != 0;
}
