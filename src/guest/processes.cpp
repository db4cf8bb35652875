#include "processes.hpp"

#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>

namespace git_sandbox::guest {
namespace {

bool has_parent_outside(const std::filesystem::path& process)
{
    std::ifstream status(process / "status");
    for (std::string line; std::getline(status, line);)
        if (line == "PPid:\t0")
            return true;
    return false;
}

} // namespace

void signal_all(int number)
{
    // Anywhere but in a PID namespace of our own, this would reach the host's processes.
    if (::getpid() == 1)
        ::kill(-1, number);
}

bool end_other_processes()
{
    if (::getpid() != 1)
        return false;
    // So that none is started behind the list's back.
    signal_all(SIGSTOP);
    bool has_ended_all = true;
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable))
        if (const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10)); pid > 1)
            has_ended_all &= ::kill(pid, has_parent_outside(entry) ? SIGCONT : SIGKILL) == 0 || errno != EPERM;
    return has_ended_all;
}

bool Idleness::is_too_long()
{
    const auto now = Clock::now();
    if (::kill(-1, 0) == 0)
        last_used_ = now;
    return now - last_used_.value_or(now) > std::chrono::minutes(1) || now - since_ > std::chrono::minutes(15);
}

} // namespace git_sandbox::guest
