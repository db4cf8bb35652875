#pragma once

#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/tree_path.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// Makes the entry at a new path below a folder of our own. A folder is left writable, to be filled.
void write_entry(const Repository& repository, int root, const TreePath& path, const Entry& entry);

} // namespace git_sandbox
