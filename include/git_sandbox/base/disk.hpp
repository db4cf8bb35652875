#pragma once

#include "git_sandbox/base/paths.hpp"

#include <cstdint>
#include <set>

namespace git_sandbox {

/// Returns once all that was written to this folder's file system would survive a power cut.
void sync_file_system(const fs::path& folder);

/// Makes a file that takes up this much of the disk, where the file system can do that.
void reserve_space(const fs::path& file, std::uint64_t size);

/// The files on the tree's device that are open in a process which we can see.
std::set<std::uint64_t> open_inodes(const fs::path& tree);

} // namespace git_sandbox
