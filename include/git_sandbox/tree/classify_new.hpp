#pragma once

#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// The `.gitignore` files of a view, and nothing else.
View ignore_files_of(const View& view);

/// Sets the status of entries that are not on this machine, as a survey with `base` would. `rules` has the ignore files
/// that lie beside them. A closed folder counts as ignored where the rules of either view ignore it.
void classify_new(const Repository& repository, const View& base, const View& rules,
                  const std::vector<Entry*>& entries);

} // namespace git_sandbox
