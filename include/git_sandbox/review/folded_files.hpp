#pragma once

#include "git_sandbox/git/git.hpp"
#include "git_sandbox/journal/records.hpp"

namespace git_sandbox {

/// A change of more files than this is shown by folder.
inline constexpr std::size_t screenful_of_files = 12;

/// In such a change, marks the lockfiles and what a program has written.
void mark_folded(const Git& git, std::vector<FileSummary>& files);

} // namespace git_sandbox
