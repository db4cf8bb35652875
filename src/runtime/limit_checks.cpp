#include "limit_checks.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/units.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

void require(const Backend& backend, const std::string& limit, bool holds)
{
    if (holds || has(backend.settings.container.waive, limit))
        return;
    Strings missing{limit};
    for (const std::string other : {"memory", "cpus", "pids"})
        if (other != limit && !has(backend.engine.limits, other) && !has(backend.settings.container.waive, other))
            missing.push_back(other);
    throw Error(
        fmt::format("{} cannot apply these limits here: {}", backend.engine.program, join(missing, ", ")),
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

void require_supported_limits(const Backend& backend)
{
    // What init sees decides, then.
    if (backend.engine.is_cluster() ||
        (backend.engine.may_have_more_limits && !has_own_kernel(backend.settings.container.runtime)))
        return;
    for (const auto* limit : {"memory", "cpus", "pids"})
        require(backend, limit, has(backend.engine.limits, limit));
}

void require_observed_limits(const Backend& backend, const std::map<std::string, std::string>& observed)
{
    const auto& container = backend.settings.container;
    const auto field = [&](const char* name) { return observed.contains(name) ? observed.at(name) : ""; };
    if (!container.apparmor.empty() && field("apparmor") != container.apparmor)
        throw Error(fmt::format("the AppArmor profile {} is not in force in the container", container.apparmor),
                    "check that the kernel has AppArmor, and load the profile with `apparmor_parser -r`");
    if (has_own_kernel(container.runtime))
        return;
    const auto at_most = [&](const char* name, double asked) {
        return static_cast<double>(parse_number(field(name)).value_or(UINT64_MAX)) <= asked;
    };
    constexpr double period_microseconds = 100'000;
    require(backend, "memory", at_most("memory", static_cast<double>(container.limits.memory)));
    require(backend, "cpus", at_most("cpus", (container.limits.cpus * period_microseconds) + 1));
    require(backend, "pids", at_most("pids", container.limits.pids));
}

std::vector<Finding> limits_hit(const Limits& limits, const std::map<std::string, std::uint64_t>& usage)
{
    const auto happened = [&](const char* name) { return usage.contains(name) && usage.at(name) > 0; };
    std::vector<Finding> notes;
    if (happened("memory_kills"))
        notes.push_back({"limit/memory", "", {format_size(limits.memory)}});
    if (happened("pids_refused"))
        notes.push_back({"limit/pids", "", {std::to_string(limits.pids)}});
    return notes;
}

} // namespace git_sandbox
