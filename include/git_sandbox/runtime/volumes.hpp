#pragma once

#include "git_sandbox/runtime/engine.hpp"
#include "git_sandbox/tree/identity.hpp"

namespace git_sandbox {

/// The named volumes of one repository, or the set that all repositories share.
class Volumes {
public:
    Volumes(Identity repository, bool is_shared);

    /// Home, both agents' config, npm global, pip user, and apt's cache and lists.
    std::vector<Mount> standard() const;
    /// Stands in for a dependency folder. These are never shared. An empty volume starts as a copy of `seed`, if one is
    /// given.
    std::vector<Mount> for_dependencies(std::size_t slot, const std::string& target, const std::string& seed) const;

    Strings existing(const Engine& engine) const;

private:
    Identity repository_;
    std::string own_prefix_;
    std::string standard_prefix_;
};

} // namespace git_sandbox
