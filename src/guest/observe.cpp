#include "observe.hpp"

#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <initializer_list>

namespace git_sandbox::guest {
namespace {

/// The first word of the first file that exists, or the word after `key`. Callers name cgroup v2's file, then v1's.
std::string read_word(std::initializer_list<const char*> files, const std::string& key = {})
{
    for (const auto* name : files) {
        std::ifstream file(name[0] == '/' ? name : "/sys/fs/cgroup/" + std::string(name));
        std::string word;
        while (!key.empty() && file >> word && word != key) {
        }
        if (file >> word)
            return word;
    }
    return {};
}

/// A volume can be from a time when the agent had another user id.
bool has_foreign_volume()
{
    return std::ranges::any_of(std::array{"/home/agent", "/home/agent/.claude", "/home/agent/.codex",
                                          "/home/agent/.local", "/home/agent/.npm-global", "/opt/tools"},
                               [](const char* folder) {
                                   struct statvfs system{};
                                   return ::access(folder, W_OK) != 0 && errno == EACCES &&
                                          ::statvfs(folder, &system) == 0 && (system.f_flag & ST_RDONLY) == 0;
                               });
}

std::string field(const std::string& name, const std::string& value)
{
    return value.empty() ? "" : " " + name + "=" + value;
}

} // namespace

std::string observed_limits()
{
    rlimit processes{};
    const bool is_in_pod = std::getenv("GIT_SANDBOX_PIDS") != nullptr && ::getrlimit(RLIMIT_NPROC, &processes) == 0;
    return field("memory", read_word({"memory.max", "memory/memory.limit_in_bytes"})) +
           field("pids", is_in_pod ? std::to_string(processes.rlim_max) : read_word({"pids.max", "pids/pids.max"})) +
           field("cpus", read_word({"cpu.max", "cpu/cpu.cfs_quota_us"})) +
           field("apparmor", read_word({"/proc/self/attr/apparmor/current", "/proc/self/attr/current"})) +
           field("tools", read_word({"/opt/tools/id"})) + field("volumes", has_foreign_volume() ? "foreign" : "");
}

std::string observed_usage()
{
    return field("memory_kills", read_word({"memory.events", "memory/memory.oom_control"}, "oom_kill")) +
           field("pids_refused", read_word({"pids.events", "pids/pids.events"}, "max")) +
           field("memory_peak", read_word({"memory.peak", "memory/memory.max_usage_in_bytes"})) +
           field("pids_peak", read_word({"pids.peak", "pids/pids.peak"}));
}

} // namespace git_sandbox::guest
