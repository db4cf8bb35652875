#pragma once

#include "git_sandbox/base/finding.hpp"
#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

struct DependencyFlag {
    /// Such as "install-script".
    std::string code;
    std::string text;
    bool is_serious = false;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DependencyFlag, code, text, is_serious)

struct DependencyChange {
    /// As OSV names it, where OSV has it.
    std::string ecosystem;
    std::string name;
    std::string manifest;
    /// "added", "removed" or "changed".
    std::string change;
    std::string from;
    std::string to;
    /// "upgraded", "downgraded" or "".
    std::string direction;
    bool is_direct = false;
    /// The name to look up, which an alias changes. Empty for a package that comes from no registry.
    std::string registry_name;
    /// Empty where `to` is a range.
    std::string exact_version;
    /// For an addition, the versions that the file had before; for a removal, those that it still has.
    Strings other_versions;
    bool is_from_lockfile = false;
    /// Its file names a registry beside the usual one.
    bool may_be_elsewhere = false;
    std::vector<DependencyFlag> flags;

    bool is_serious() const { return std::ranges::any_of(flags, &DependencyFlag::is_serious); }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DependencyChange, ecosystem, name, manifest, change, from, to,
                                                direction, is_direct, flags)

struct AuditReport {
    std::vector<DependencyChange> dependencies;
    std::vector<Finding> risks;
    /// Each file that has no reader and each look-up that was not made, and why.
    Strings not_checked;
    /// One of those was asked for, and failed.
    bool is_incomplete = false;

    bool has_findings() const
    {
        return !risks.empty() ||
               std::ranges::any_of(dependencies, [](const auto& change) { return !change.flags.empty(); });
    }

    bool has_serious() const
    {
        return std::ranges::any_of(risks, &Finding::is_serious) ||
               std::ranges::any_of(dependencies, &DependencyChange::is_serious);
    }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(AuditReport, dependencies, risks, not_checked, is_incomplete)

} // namespace git_sandbox
