#pragma once

#include "git_sandbox/journal/journal.hpp"

namespace git_sandbox {

// The host and the sandbox each have their own dependency folders. These tell when one has fallen behind.

/// The folders whose manifest is not as it was when the latest run in the work tree ended.
Strings outdated_installs(const Repository& repository, const View& listing, const Strings& folders);
void note_installs(const Repository& repository, const View& after, const Strings& folders);

/// "FOLDER (MANIFEST)" for each one whose manifest the run changed.
Strings installs_changed_by(const Run& run);

/// Removes the copies of isolated runs that have been decided, and those that a crash has left.
void remove_spent_installs(const Repository& repository, Journal& journal, const Settings& settings);

} // namespace git_sandbox
