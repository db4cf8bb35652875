#pragma once

#include "git_sandbox/git/git_state.hpp"

#include <set>

namespace git_sandbox {

/// What the agent's git directory says of the objects that it borrows.
struct GivenHistory {
    /// Those that lead to its commits.
    std::map<std::string, ObjectId> refs;
    /// As git's file of that name has it.
    std::string shallow;
};

/// Cuts a folder of objects down to what is worth sending to another machine: the latest commits of the tips and of
/// the branches, and what is staged. Returns the ids of those among them that the folder lacks.
std::set<std::string> keep_recent(Git git, const fs::path& objects, GivenHistory& history, const Strings& tips,
                                  unsigned commits);

} // namespace git_sandbox
