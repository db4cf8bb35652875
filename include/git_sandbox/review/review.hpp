#pragma once

#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

/// Works out, and saves, what deserves a look in the run's result. A part that fails is a finding.
Review make_review(const Repository& repository, const RunInputs& inputs, const Run& run, User& user);
/// The files, secrets and risks of one step, with no look-ups.
Review review_step(const Repository& repository, const RunInputs& inputs, const View& before, const View& after,
                   const std::vector<Change>& changes, const Strings& guarded);

/// The same without the files. `guarded` has the paths that git on the host runs.
Review findings_in(const Repository& repository, const RunInputs& inputs, const View& before, const View& after,
                   const std::vector<Change>& changes, const Strings& guarded);

/// Only what it says of these paths.
Review findings_of(Review review, const Strings& paths);

/// Empty where none has been made.
Review saved_review(const Run& run);

/// The saved one where there is one. A live run's is empty.
Review review_of(const Repository& repository, const RunInputs& inputs, const Run& run, User& user);

/// A `snapshot` run's result is the tree as it is, so this takes it anew. Any other run is left alone.
void refresh_open_run(const Repository& repository, Journal& journal, const RunInputs& inputs, Run& run, User& user);

/// The changes to files and symlinks, less build output.
std::vector<Change> content_changes(const std::vector<Change>& changes, bool with_ignored);

/// The same, and the agent's edits to masks whether or not git ignores the files.
std::vector<Change> changes_with_masks(const std::vector<Change>& changes, bool with_ignored);

/// What `diff` shows: those, and under `.git/REF/` what is only in the agent's commits.
std::vector<Change> changes_to_show(const Repository& repository, const RunInputs& inputs, const Run& run,
                                    bool with_ignored, User& user);

/// The same for a live run, as of its latest exchange.
std::vector<Change> live_changes(const Repository& repository, const RunInputs& inputs, const Run& run,
                                 bool with_ignored);

/// The added secrets that the user has not accepted.
std::vector<AddedSecret> unaccepted_secrets(const RunInputs& inputs, const Review& review);

} // namespace git_sandbox
