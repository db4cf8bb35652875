#include "git_sandbox/audit/audit.hpp"

#include "advisories.hpp"
#include "dependency_diff.hpp"
#include "ecosystems.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "host_risks.hpp"
#include "registries.hpp"

namespace git_sandbox {

AuditReport audit_offline(const AuditInput& input)
{
    AuditReport report;
    if (input.files.empty())
        return report;
    add_dependency_changes(input, report);
    add_host_risks(input, report);
    return report;
}

void audit_online(AuditReport& report, const Settings::Audit& settings)
{
    std::vector<DependencyChange*> incoming;
    std::map<std::string, Strings> uncovered;
    for (auto& change : report.dependencies) {
        if (known(change.ecosystem, "osv").is_null() && change.change != "removed")
            uncovered[change.ecosystem].push_back(change.name);
        else if (!change.registry_name.empty())
            incoming.push_back(&change);
    }
    for (auto& [ecosystem, names] : uncovered) {
        sort_unique(names);
        report.not_checked.push_back(
            fmt::format("known vulnerabilities of {}: OSV does not cover {}", join_some(names), ecosystem));
    }
    if (incoming.empty())
        return;
    try {
        add_advisories(incoming, settings, report.not_checked);
    } catch (const Error& failure) {
        report.not_checked.push_back(fmt::format("known vulnerabilities: {}", failure.what()));
        report.is_incomplete |= !settings.offline || !settings.database.empty();
    }
    report.is_incomplete |= !add_registry_facts(incoming, settings, report.not_checked) && !settings.offline;
}

void add_unvetted(const std::vector<Fetched>& fetched, AuditReport& report)
{
    std::map<std::pair<std::string, std::string>, Strings> names;
    for (const auto& package : fetched) {
        if (!package.refusal.empty())
            continue;
        if (!package.not_looked_up.empty())
            names[{"malware among", package.not_looked_up}].push_back(package.name);
        if (!package.not_dated.empty())
            names[{"age of", package.not_dated}].push_back(package.name);
        report.is_incomplete |= !package.not_looked_up.empty() && package.not_looked_up != "offline";
    }
    for (const auto& [gap, some] : names)
        report.not_checked.push_back(fmt::format("{} the fetched {}: {}", gap.first, join_some(some), gap.second));
}

} // namespace git_sandbox
