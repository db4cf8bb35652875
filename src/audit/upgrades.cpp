#include "upgrades.hpp"

#include "git_sandbox/audit/versions.hpp"
#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/base/pattern.hpp"

#include <map>

namespace git_sandbox {

namespace {

/// The least of the versions that is not below the range's start, or else the greatest.
std::string best_for(const std::string& ecosystem, const std::string& range, Strings versions)
{
    std::ranges::sort(versions, [&](const auto& left, const auto& right) {
        return std::is_lt(compare_versions(ecosystem, left, right));
    });
    const auto found = std::ranges::find_if(
        versions, [&](const auto& version) { return direction_of(ecosystem, range, version) != "downgraded"; });
    return found != versions.end() ? *found : versions.back();
}

void join_upgrade(const DependencyChange& declared, const std::vector<DependencyChange*>& lines)
{
    const bool is_added = lines.front()->change == "added";
    const auto side = is_added ? &DependencyChange::to : &DependencyChange::from;
    const auto other_side = is_added ? &DependencyChange::from : &DependencyChange::to;
    Strings versions;
    for (const auto* line : lines)
        versions.push_back(line->*side);
    const auto own = best_for(declared.ecosystem, declared.*side, versions);
    for (auto* line : lines) {
        line->is_direct &= line->*side == own;
        if (line->*side != own)
            continue;
        line->change = "changed";
        line->*other_side = best_for(declared.ecosystem, declared.*other_side, line->other_versions);
        line->direction = direction_of(line->ecosystem, line->from, line->to);
        if (!is_added) {
            line->registry_name = declared.registry_name;
            line->exact_version = line->to;
        }
    }
}

} // namespace

std::string direction_of(const std::string& ecosystem, std::string_view from, std::string_view to)
{
    static const Pattern first_version(R"(^[\s\[(^~>=v]*(\d+(?:\.\d[\w.+!-]*)?)(?:$|[\s,<\])]))");
    const auto old_version = first_version.find(from);
    const auto new_version = first_version.find(to);
    if (old_version.empty() || new_version.empty())
        return {};
    const auto order = compare_versions(ecosystem, old_version[1], new_version[1]);
    return std::is_lt(order) ? "upgraded" : std::is_gt(order) ? "downgraded" : "";
}

void join_upgrades(std::vector<DependencyChange>& changes)
{
    // By package, then by lockfile.
    std::map<std::string, std::map<std::string, std::vector<DependencyChange*>>> lone_lines;
    for (auto& change : changes)
        if (!change.other_versions.empty())
            lone_lines[change.ecosystem + " " + change.name][change.manifest].push_back(&change);
    for (const auto& declared : changes) {
        if (declared.is_from_lockfile || declared.change != "changed")
            continue;
        std::erase_if(lone_lines[declared.ecosystem + " " + declared.name], [&](const auto& in_lockfile) {
            const bool belongs = is_within(declared.manifest, parent_folder(in_lockfile.first));
            if (belongs)
                join_upgrade(declared, in_lockfile.second);
            return belongs;
        });
    }
}

} // namespace git_sandbox
