#include "run_briefly.hpp"

#include "git_sandbox/base/fd.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

namespace git_sandbox::guest {

bool run_briefly(const std::string& folder, const std::vector<std::string>& command, int timeout_ms)
{
    // Init reaps every child, this one too, so success is told through a pipe.
    std::vector<std::string> words{"sh", "-c", R"(exec < /dev/null 2> /dev/null; cd "$0" && "$@" > /dev/null && echo)",
                                   folder};
    words.insert(words.end(), command.begin(), command.end());
    std::vector<char*> arguments;
    for (auto& word : words)
        arguments.push_back(word.data());
    arguments.push_back(nullptr);

    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        return false;
    const Fd answer(ends[0]);
    Fd output(ends[1]);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    ::posix_spawn_file_actions_init(&actions);
    ::posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
    ::posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    ::posix_spawnattr_setsigmask(&attributes, &none);
    ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
    pid_t child = 0;
    const bool has_started = ::posix_spawn(&child, "/bin/sh", &actions, &attributes, arguments.data(), environ) == 0;
    ::posix_spawn_file_actions_destroy(&actions);
    ::posix_spawnattr_destroy(&attributes);
    output.reset();
    if (!has_started)
        return false;

    pollfd waiting{answer.get(), POLLIN, 0};
    if (::poll(&waiting, 1, timeout_ms) == 0)
        ::kill(-child, SIGKILL);
    char said = 0;
    const bool has_succeeded = ::poll(&waiting, 1, 0) > 0 && ::read(answer.get(), &said, 1) == 1;
    ::waitpid(child, nullptr, 0);
    return has_succeeded;
}

} // namespace git_sandbox::guest
