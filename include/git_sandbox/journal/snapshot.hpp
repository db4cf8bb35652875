#pragma once

#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

/// The newest view of this worktree, to reuse hashes and scan results from.
fs::path cache_file(const Journal& journal);

/// What becomes of a dependency folder that the base does not have.
enum class NewFolders : unsigned char { are_entered, stay_closed };

/// Lists the work tree. `base` is its view before an agent's work came in, and null where it is all the user's own.
View survey_work_tree(const Repository& repository, const Journal& journal, const RunInputs& inputs, const View* base,
                      User& user, NewFolders folders = NewFolders::are_entered);

/// Scans what is new, since that decides what may enter the objects, and stores the listing as a view of the run.
const View& take_snapshot(const Repository& repository, const Journal& journal, const RunInputs& inputs, Run& run,
                          const std::string& name, View listing, User& user);

/// The same for the view `start` of an agent's run, which the ref `before` names.
const View& take_start_snapshot(const Repository& repository, const Journal& journal, const RunInputs& inputs, Run& run,
                                View listing, User& user);

/// For a run that changed nothing: its refs name trees from now on, which `git log --all` passes over.
void drop_snapshot_commits(const Repository& repository, const Run& run);

/// For a view whose contents are stored already: writes its file and its ref.
void keep_snapshot(const Repository& repository, const RunInputs& inputs, const Run& run, const std::string& name,
                   View& view);

/// Stores the contents for runs that have not begun. Each keeps it as its first snapshot, and until then no ref does.
void take_shared_snapshot(const Repository& repository, const Journal& journal, const RunInputs& inputs, View& listing,
                          User& user);

} // namespace git_sandbox
