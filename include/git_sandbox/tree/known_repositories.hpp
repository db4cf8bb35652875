#pragma once

#include "git_sandbox/tree/identity.hpp"

namespace git_sandbox {

/// A repository that git-sandbox has been used in. The list is the user's, in their state folder.
struct KnownRepository {
    Identity identity;
    /// The images and tool stores that its runs have had.
    Strings uses;

    /// Adds it, or notes its new place. A failure is only logged.
    static KnownRepository note(const Repository& repository, const Strings& uses = {});
    static std::vector<KnownRepository> all();

    /// Also true for one that has been moved, until a command is run there.
    bool is_gone() const;
    void forget() const;
};

} // namespace git_sandbox
