#pragma once

#include "git_sandbox/runtime/engine.hpp"
#include "git_sandbox/tree/identity.hpp"

namespace git_sandbox {

/// A place that packages are installed in.
struct Installs {
    /// In the container.
    std::string target;
    /// What an empty volume starts from, where there is such a thing on the host.
    std::string host_folder;
};

/// Whose installs a container has. Both are empty for the repository's own, which the runs in its work tree share.
struct InstallOwners {
    /// A run's number, or that and "-SUFFIX" for one container. It gets a copy, and leaves the others' as they were.
    std::string own;
    /// Those that the copy is made from.
    std::string source;
};

/// The named volumes of one repository, or the set that all repositories share.
class Volumes {
public:
    Volumes(Identity repository, bool is_shared);

    /// Home, both agents' config, and apt's cache and lists. Download caches are in these.
    std::vector<Mount> standard() const;
    /// npm's global folder and pip's user folder.
    static std::vector<Installs> in_home();
    /// Each place of a container has a slot of its own, by which config/image/enter.sh fills it.
    std::vector<Mount> for_installs(std::size_t slot, const Installs& place, const InstallOwners& owners) const;

    /// What their names start with.
    const std::string& prefix() const { return standard_prefix_; }

    Strings existing(const Engine& engine) const;
    /// Removes the copies whose owner passes the test, unless they are in use.
    void remove_copies(const Engine& engine, const std::function<bool(const std::string& owner)>& is_spent) const;

private:
    Identity repository_;
    std::string own_prefix_;
    std::string standard_prefix_;
};

} // namespace git_sandbox
