#include "limit_checks.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/workflow/launch.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

void require(const Sandbox& sandbox, const std::string& limit, bool holds)
{
    if (holds || has(sandbox.settings.container.waive, limit))
        return;
    Strings missing{limit};
    for (const std::string other : {"memory", "cpus", "pids"})
        if (other != limit && !has(sandbox.engine.limits, other) && !has(sandbox.settings.container.waive, other))
            missing.push_back(other);
    throw NotStarted(
        fmt::format("{} cannot apply these limits here: {}", sandbox.engine.program, join(missing, ", ")),
        fmt::format(
            "a rootless engine needs cgroup v2 with its controllers delegated; to run without them, add `--waive {}`, or set container.waive",
            join(missing, " --waive ")));
}

} // namespace

std::map<std::string, std::string> fields_of(std::string_view message)
{
    std::map<std::string, std::string> fields;
    for (const auto word : split(cut(message, " ").second, " "))
        fields.emplace(cut(word, "="));
    return fields;
}

void require_supported_limits(const Sandbox& sandbox)
{
    for (const auto* limit : {"memory", "cpus", "pids"})
        require(sandbox, limit, has(sandbox.engine.limits, limit));
}

void require_observed_limits(const Sandbox& sandbox, const std::map<std::string, std::string>& observed)
{
    const auto& container = sandbox.settings.container;
    const auto field = [&](const char* name) { return observed.contains(name) ? observed.at(name) : ""; };
    if (!container.apparmor.empty() && field("apparmor") != container.apparmor)
        throw NotStarted(fmt::format("the AppArmor profile {} is not in force in the container", container.apparmor),
                         "check that the kernel has AppArmor, and load the profile with `apparmor_parser -r`");
    // gVisor's kernel shows no cgroups. Its limits are applied from outside, to the whole sandbox.
    if (contains(container.runtime, "runsc"))
        return;
    const auto at_most = [&](const char* name, double asked) {
        return static_cast<double>(parse_number(field(name)).value_or(UINT64_MAX)) <= asked;
    };
    constexpr double period_microseconds = 100'000;
    require(sandbox, "memory", at_most("memory", static_cast<double>(container.limits.memory)));
    require(sandbox, "cpus", at_most("cpus", (container.limits.cpus * period_microseconds) + 1));
    require(sandbox, "pids", at_most("pids", container.limits.pids));
}

Strings limits_hit(const Limits& limits, const std::map<std::string, std::uint64_t>& usage)
{
    const auto happened = [&](const char* name) { return usage.contains(name) && usage.at(name) > 0; };
    Strings notes;
    if (happened("memory_kills"))
        notes.push_back(fmt::format("a process was killed at the memory limit of {}; raise it with --memory",
                                    format_size(limits.memory)));
    if (happened("pids_refused"))
        notes.push_back(
            fmt::format("the limit of {} processes and threads was hit; raise it with --pids", limits.pids));
    return notes;
}

} // namespace git_sandbox
