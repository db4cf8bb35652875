#pragma once

#include "git_sandbox/repo/git_state.hpp"

namespace git_sandbox {

/// Takes HEAD, its branch and the index from `later` back to `earlier`, wherever nothing has moved them since.
/// Returns false where the branch stays because it has newer commits, or its commit has been pushed.
bool undo_git_state(const Git& git, const GitState& earlier, const GitState& later);

/// The index alone, for some paths.
void undo_index(const Git& git, const GitState& earlier, const GitState& later, const Strings& paths);

} // namespace git_sandbox
