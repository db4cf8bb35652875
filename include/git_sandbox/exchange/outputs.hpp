#pragma once

#include "git_sandbox/journal/run.hpp"
#include "git_sandbox/runtime/copy_link.hpp"

namespace git_sandbox {

/// run.outputs, as paths within the tree.
Strings output_paths(const Settings& settings);

/// Fetches a path with all below it into the run's outputs folder, if anything there has been written since a time.
/// Returns the number of those files. A keep or a commit brings what is in that folder into the work tree.
std::size_t fetch_output(CopyLink& link, const Run& run, const std::string& path, std::int64_t since_ns);

} // namespace git_sandbox
