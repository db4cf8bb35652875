#pragma once

#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/runtime/engine.hpp"

namespace git_sandbox {

/// Holds rule 11 for run.mounts. The container is shown a copy of each, however large, with its secrets masked: the
/// folder itself would show whatever is written there later.
class MountedFolders {
public:
    /// Their secrets are known from then on.
    MountedFolders(const Repository& repository, const RunInputs& inputs, const Engine& engine, User& user);

    /// Brings the copies up to date, for a file that the user has dropped there since.
    void update();

    std::vector<Mount> mounts;

private:
    struct Copied {
        /// A folder, and in it the one file that is mounted, or "" for all.
        fs::path source;
        std::string name;
        fs::path own;
    };

    /// Brings its copy up to date, and returns the paths that are masked.
    Strings mask(const Copied& mount) const;

    const RunInputs& inputs_;
    std::vector<Copied> copied_;
};

} // namespace git_sandbox
