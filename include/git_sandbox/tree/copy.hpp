#pragma once

#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/tree_path.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// Makes the entry at a new path below a folder of our own. A folder is left writable, to be filled.
/// `same_content` is a file to copy in place of the stored content.
void write_entry(const Repository& repository, int root, const TreePath& path, const Entry& entry,
                 int same_content = -1);

/// Whether to start from the `SpareCopy`.
enum class Spare : unsigned char { leave, take };

/// Copies what the snapshot holds, less build output, into a new folder. Returns the view of the copy.
View copy_tree(const Repository& repository, View snapshot, const fs::path& folder, Spare use);

} // namespace git_sandbox
