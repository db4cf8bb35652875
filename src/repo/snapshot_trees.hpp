#pragma once

#include "git_sandbox/repo/object_database.hpp"
#include "git_sandbox/repo/snapshot.hpp"

namespace git_sandbox {

/// The index as a git tree, less its intent-to-add entries.
ObjectId write_index_tree(const ObjectDatabase& objects, const GitState& top);
/// The files that are stored in the repository's objects, and the submodules, as a git tree.
ObjectId write_work_tree(const ObjectDatabase& objects, const Snapshot& snapshot);

} // namespace git_sandbox
