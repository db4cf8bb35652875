#pragma once

#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// Something that an agent left, through which git on the host would run its code or hang.
struct Plant {
    std::string path;
    /// "repository", "bare-repository", "guarded" or "blocks-git".
    std::string kind;
};

/// `guarded` is what paths_git_runs gave before the run.
std::vector<Plant> find_plants(const std::vector<Change>& changes, const View& after, const Strings& guarded);

/// True where it is one of those paths, lies below one, or is a link on the way to one.
bool is_guarded(const Entry& entry, const Strings& guarded);

/// True for a FIFO in the place of a file that git reads, or for a link that could lead to one.
bool blocks_git(const Entry& entry);

} // namespace git_sandbox
