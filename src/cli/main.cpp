#include "git_sandbox/cli/dispatch.hpp"

#include <sys/resource.h>

#include <csignal>

#ifdef __GLIBC__
#include <malloc.h>
#endif

int main(int count, char** arguments)
{
    // A closed socket or pipe is an error to handle, not a reason to die in the middle of a run.
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));

#ifdef __GLIBC__
    // A large tree's listings come and go several times, and fresh pages from the kernel cost more than the work.
    ::mallopt(M_MMAP_THRESHOLD, 32 << 20);
    ::mallopt(M_TRIM_THRESHOLD, 128 << 20);
    ::mallopt(M_ARENA_MAX, 2);
#endif

    // The proxy holds three descriptors for each connection.
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 10240));
    ::setrlimit(RLIMIT_NOFILE, &files);

    return git_sandbox::dispatch({arguments + 1, arguments + count});
}
