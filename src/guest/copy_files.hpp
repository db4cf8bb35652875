#pragma once

#include "git_sandbox/network/copy_wire.hpp"

#include <functional>
#include <string>

namespace git_sandbox::guest {

/// Of a path below a folder. The last component is not followed.
wire::Facts facts_of(int folder, const std::string& path);
wire::Facts facts_of(int fd);

/// False where a file may have been written between the two, or a folder has another mode.
bool is_unchanged(const wire::Facts& one, const wire::Facts& other);

/// Returns the file system's time once that is past `ctime_ns`, so that any later write shows in a file's ctime.
std::int64_t wait_for_clock_to_pass(std::int64_t ctime_ns);

/// Is given a path, and its facts to add to. True to enter a folder.
using Visit = std::function<bool(const std::string& path, wire::Facts& facts)>;

/// Visits all below a folder, and gives us back any permission to read that the agent took away.
/// A folder that cannot be read all the same is visited again, with the flag.
void walk(int root, const std::string& folder, const Visit& visit);

/// Whatever is there, with all below it. False where something is left.
bool remove_all(int folder, const std::string& path);

} // namespace git_sandbox::guest
