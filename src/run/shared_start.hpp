#pragma once

#include "agent_launch.hpp"
#include "git_sandbox/base/temp_folder.hpp"

namespace git_sandbox {

/// The work tree at one moment, from which attempts start whatever the user does to it meanwhile.
struct SharedStart {
    explicit SharedStart(const Repository& repository);

    /// The user's index at that moment. The file is missing where there was none.
    fs::path index() const { return folder.path() / "index"; }

    /// Keeps gc from the snapshot's private contents.
    FileLock store;
    TempFolder folder;
    std::string group;
    /// Empty for attempts that start from a run's result, which does not change.
    View snapshot;
    Screened screened;
};

} // namespace git_sandbox
