#include "git_sandbox/audit/audit.hpp"

#include "advisories.hpp"
#include "dependency_diff.hpp"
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
    for (auto& change : report.dependencies)
        if (!change.registry_name.empty() && is_in_osv(change.ecosystem))
            incoming.push_back(&change);
    if (incoming.empty())
        return;
    try {
        add_advisories(incoming, settings);
    } catch (const Error& failure) {
        report.not_checked.push_back(fmt::format("known vulnerabilities: {}", failure.what()));
        report.is_incomplete |= !settings.offline || !settings.database.empty();
    }
    const auto gaps = report.not_checked.size();
    add_registry_facts(incoming, settings, report.not_checked);
    report.is_incomplete |= !settings.offline && report.not_checked.size() > gaps;
}

} // namespace git_sandbox
