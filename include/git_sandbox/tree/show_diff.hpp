#pragma once

#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

struct DiffOptions {
    /// For `git diff`, as the user typed them.
    Strings arguments;
    /// The user's folder within the tree, which paths are relative to.
    std::string prefix;
    /// Spell out control characters in names and contents. Without it the patch is exact.
    bool for_terminal = false;
    int output = STDOUT_FILENO;
};

/// Runs `git diff` on the changes, with the user's pager and colours but none of the tree's attributes,
/// since an agent could mark its edits as binary. Returns git's exit status.
int show_diff(const Repository& repository, const std::vector<Change>& changes, const DiffOptions& options);

} // namespace git_sandbox
