#pragma once

#include "git_sandbox/git/git_state.hpp"

namespace git_sandbox {

/// The part of a repository that is worth sending to another machine.
struct RecentHistory {
    /// Those that lead to its commits.
    std::map<std::string, ObjectId> refs;
    /// As git's file of that name has it.
    std::string shallow;

    /// Packs the latest commits of HEAD and of the branches, and what is staged, in a new folder of objects.
    static RecentHistory pack(const Git& git, const GitState& state, unsigned commits, const fs::path& objects);
};

} // namespace git_sandbox
