#pragma once

#include "git_sandbox/audit/report.hpp"

namespace git_sandbox {

/// The ids of a package's advisories: those that affect its version, and those of which that cannot be told.
struct Advisories {
    Strings affecting;
    Strings undecided;

    /// Judges one advisory in OSV's schema.
    void add(const Json& advisory, const DependencyChange& change);
};

/// A name as OSV's exports may spell it, in one form.
std::string comparable_name(const std::string& ecosystem, const std::string& name);

} // namespace git_sandbox
