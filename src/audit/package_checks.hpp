#pragma once

#include "git_sandbox/audit/package.hpp"

#include <set>

namespace git_sandbox {

/// What a manifest held before the change, which new entries are judged against.
struct Surroundings {
    std::string ecosystem;
    std::set<std::string> hosts;
    /// In order.
    Strings names;

    static Surroundings of(const std::string& ecosystem, const Manifest& before);
};

/// The offline checks for one added or changed package. `before` is null for an added one.
std::vector<DependencyFlag> check_package(const Package* before, const Package& after,
                                          const Surroundings& surroundings);

/// The host of a URL, or "" where it is the ecosystem's usual one or has been seen before.
std::string new_host(const std::string& url, const Surroundings& surroundings);

} // namespace git_sandbox
