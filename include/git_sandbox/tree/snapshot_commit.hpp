#pragma once

#include "git_sandbox/git/object_batch.hpp"
#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// Writes the commit that keeps a view's objects alive, its ref, and the view's file. The commit is shaped like a
/// stash: its first parent is HEAD, and its last holds the index.
void write_snapshot(const Repository& repository, ObjectBatch& objects, View& view, const std::string& ref,
                    const fs::path& file);

} // namespace git_sandbox
