#pragma once

#include "git_sandbox/tree/merge.hpp"

namespace git_sandbox {

/// Several rounds of changes as one. What else happened to a file between two rounds is moved to before them all.
struct Combined {
    /// Sorted by path.
    std::vector<Change> changes;
    /// Where that cannot be done, and so it counts as part of the changes.
    Strings entangled;

    void add(const Repository& repository, const std::vector<Change>& later);
};

/// `changes`, with each of `others` in the place of the one for its path.
std::vector<Change> overridden(std::vector<Change> changes, const std::vector<Change>& others);

} // namespace git_sandbox
