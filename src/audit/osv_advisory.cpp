#include "osv_advisory.hpp"

#include "git_sandbox/audit/versions.hpp"
#include "git_sandbox/base/pattern.hpp"

namespace git_sandbox {

namespace {

/// The OSV schema's own algorithm: walk the events in version order.
bool is_in_range(const Json& range, const std::string& ecosystem, const std::string& version)
{
    const std::string order = text_of(range, "type") == "SEMVER" ? "npm" : ecosystem;
    std::vector<std::pair<std::string, std::string>> events;
    for (const auto& event : member(range, "events"))
        for (const auto* kind : {"introduced", "fixed", "last_affected"})
            if (event.contains(kind))
                events.emplace_back(kind, text_of(event, kind));
    std::ranges::stable_sort(events, [&](const auto& left, const auto& right) {
        return right.second != "0" &&
               (left.second == "0" || std::is_lt(compare_versions(order, left.second, right.second)));
    });
    bool is_affected = false;
    for (const auto& [kind, bound] : events) {
        const auto place = bound == "0" ? std::weak_ordering::greater : compare_versions(order, version, bound);
        if (kind == "last_affected" ? std::is_gt(place) : std::is_gteq(place))
            is_affected = kind == "introduced";
    }
    return is_affected;
}

} // namespace

std::string comparable_name(const std::string& ecosystem, const std::string& name)
{
    return ecosystem == "PyPI" ? replace_all(replace_all(lowercase(name), "_", "-"), ".", "-") : lowercase(name);
}

void Advisories::add(const Json& advisory, const DependencyChange& change)
{
    // Not a commit, a branch, or a date such as Conan's cci.20210101.
    static const Pattern has_an_order(R"(^[vV]?\d{1,9}(?:$|[.!+-]))");
    const auto& version = change.exact_version;
    const auto is_version = [&](const std::string& listed) {
        return has_an_order.found_in(version) ? std::is_eq(compare_versions(change.ecosystem, listed, version))
                                              : listed == version;
    };
    bool is_affected = false;
    bool is_undecided = false;
    for (const auto& affected : advisory.contains("withdrawn") ? Json() : member(advisory, "affected")) {
        const auto& package = member(affected, "package");
        if (text_of(package, "ecosystem") != change.ecosystem ||
            comparable_name(change.ecosystem, text_of(package, "name")) !=
                comparable_name(change.ecosystem, change.registry_name))
            continue;
        const auto listed = strings_of(member(affected, "versions"));
        is_affected |= std::ranges::any_of(listed, is_version);
        bool can_tell = !listed.empty() && !version.empty();
        for (const auto& range : member(affected, "ranges")) {
            if (text_of(range, "type") == "GIT")
                continue;
            can_tell = has_an_order.found_in(version);
            is_affected |= can_tell && is_in_range(range, change.ecosystem, version);
        }
        is_undecided |= !can_tell;
    }
    if (is_affected || is_undecided)
        (is_affected ? affecting : undecided).push_back(text_of(advisory, "id"));
}

} // namespace git_sandbox
