#include "git_sandbox/cli/dispatch.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>

int main(int count, char** arguments)
{
    // A closed socket or pipe is an error to handle, not a reason to die in the middle of a run.
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));

    // The proxy holds three descriptors for each connection.
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = std::max(files.rlim_cur, std::min<rlim_t>(files.rlim_max, 10240));
    ::setrlimit(RLIMIT_NOFILE, &files);

    return git_sandbox::dispatch(arguments[0], {arguments + 1, arguments + count});
}
