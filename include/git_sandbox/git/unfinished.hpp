#pragma once

#include "git_sandbox/git/index.hpp"

namespace git_sandbox {

/// What git keeps of a merge, rebase, cherry-pick or revert that has stopped for the user.
struct Unfinished {
    /// Within the git directory. One of these is there for as long as it lasts.
    static const Strings markers;

    /// Contents, by path within the git directory.
    std::map<std::string, std::string> files;
    /// The index's entries for each path that is in conflict, with the stage in their flags.
    std::map<std::string, std::vector<IndexEntry>> conflicts;

    static std::map<std::string, std::string> read_files(const fs::path& git_dir);

    bool operator==(const Unfinished&) const = default;

    /// Conflicts count by themselves too, as `git stash pop` leaves them.
    explicit operator bool() const { return !files.empty() || !conflicts.empty(); }

    /// The git command that goes on with it. Empty where there are no files.
    std::string command() const;
    /// True where more commits may follow the one at which it stopped.
    bool has_more_steps() const;
    /// A file's content, trimmed, or "". A rebase's are named without their folder.
    std::string text(const std::string& name) const;
    /// The commit with the uncommitted work that git put aside for the time being, or none.
    ObjectId autostash() const;
};

/// Throws an Error for one that is under way and is not the known one.
void require_no_other_under_way(const Git& git, const Unfinished& known);

/// Turns the one into the other. The index's other entries must have been written.
void write_unfinished(const Git& git, const Unfinished& from, const Unfinished& to);

} // namespace git_sandbox
