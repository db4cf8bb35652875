#include "pod.hpp"

#include "attach.hpp"
#include "processes.hpp"

#include <netdb.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <vector>

namespace git_sandbox::guest {
namespace {

/// A pod's containers share one network namespace.
bool is_init_there()
{
    std::ifstream sockets("/proc/net/unix");
    for (std::string line; std::getline(sockets, line);)
        if (line.find(attach_often_path) != std::string::npos)
            return true;
    return false;
}

} // namespace

int stay()
{
    sigset_t done;
    sigemptyset(&done);
    sigaddset(&done, SIGUSR1);
    sigaddset(&done, SIGTERM);
    ::sigprocmask(SIG_BLOCK, &done, nullptr);
    const timespec second{1, 0};
    bool has_results = false;
    for (Idleness idle;;) {
        if (is_init_there()) {
            idle.start_over();
            has_results = true;
        }
        // In an eviction, the host has the grace period to fetch them.
        const int signal = ::sigtimedwait(&done, nullptr, &second);
        if (signal == SIGUSR1)
            break;
        if (idle.is_too_long() || (signal == SIGTERM && !has_results))
            return 1;
    }
    // The sender would be killed with us, and report a failure.
    for (int tries = 0; tries < 100 && ::kill(-1, 0) == 0; ++tries)
        ::usleep(20'000);
    return 0;
}

int probe(char** places)
{
    std::vector<std::pair<Fd, std::string>> calls;
    for (; places[0] != nullptr && places[1] != nullptr; places += 2) {
        const addrinfo numeric{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
        addrinfo* found = nullptr;
        const auto name = std::string(places[0]) + ":" + places[1];
        Fd socket(::getaddrinfo(places[0], places[1], &numeric, &found) == 0
                      ? ::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK, 0)
                      : -1);
        if (!socket) {
            std::fputs(("cannot try " + name + "\n").c_str(), stderr);
            return 1;
        }
        if (::connect(socket.get(), found->ai_addr, found->ai_addrlen) == 0 || errno == EINPROGRESS)
            calls.emplace_back(std::move(socket), name);
        ::freeaddrinfo(found);
    }
    // Long enough for a first packet that was lost to be sent again.
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(1200);
    std::string open;
    for (const auto& [socket, name] : calls) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
        pollfd waiting{socket.get(), POLLOUT, 0};
        if (::poll(&waiting, 1, std::max(static_cast<int>(left.count()), 0)) != 0 && (waiting.revents & POLLERR) == 0)
            open += (open.empty() ? "" : ", ") + name;
    }
    return std::puts(open.empty() ? "closed" : open.c_str()) < 0 ? 1 : 0;
}

bool apply_resource_limits()
{
    const auto apply = [](auto resource, const char* variable) {
        const char* asked = std::getenv(variable);
        rlimit limit{};
        if (asked == nullptr)
            return true;
        ::getrlimit(resource, &limit);
        limit.rlim_cur = limit.rlim_max = std::min<rlim_t>(limit.rlim_max, std::strtoul(asked, nullptr, 10));
        return ::setrlimit(resource, &limit) == 0;
    };
    return apply(RLIMIT_NPROC, "GIT_SANDBOX_PIDS") && apply(RLIMIT_NOFILE, "GIT_SANDBOX_OPEN_FILES");
}

} // namespace git_sandbox::guest
