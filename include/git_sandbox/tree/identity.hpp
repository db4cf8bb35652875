#pragma once

#include "git_sandbox/tree/repository.hpp"

namespace git_sandbox {

/// What a repository's volumes are named by. It goes along when the repository is moved, and not when it is copied.
struct Identity {
    std::string name;
    /// The git directory: where it was at first, and where it was last seen.
    std::string first_place;
    std::string place;

    static Identity of(const Repository& repository);
    /// As it is recorded in a git directory.
    static std::optional<Identity> at(const fs::path& place);
    /// For a repository whose volumes are named by its path, as format 1 had them.
    static void name_by_path(const Repository& repository);

    /// A path in the work tree, as it was before any move.
    std::string first_path(const fs::path& path) const;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Identity, name, first_place, place)

} // namespace git_sandbox
