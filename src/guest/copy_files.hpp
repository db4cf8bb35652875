#pragma once

#include "git_sandbox/network/copy_wire.hpp"

#include <array>
#include <ctime>
#include <optional>
#include <string>
#include <vector>

namespace git_sandbox::guest {

/// Of a path below a folder. The last component is not followed.
wire::Facts facts_of(int folder, const std::string& path);
wire::Facts facts_of(int fd);

/// False where a file may have been written between the two, or a folder has another mode.
bool is_unchanged(const wire::Facts& one, const wire::Facts& other);

/// For utimensat and futimens.
std::array<timespec, 2> both_times(std::int64_t mtime_ns);

/// Returns the file system's time once that is past `ctime_ns`, so that any later write shows in a file's ctime.
std::int64_t wait_for_clock_to_pass(std::int64_t ctime_ns);

/// The names in a folder, sorted. They are read again only once the folder's ctime has moved.
struct Names {
    std::vector<std::string> all;
    wire::Facts of_folder;
};

/// What a folder holds, with a name for each path. It gives us back any permission to read that the agent took away.
/// Nothing where the folder cannot be read all the same.
std::optional<std::vector<wire::Item>> read_folder(int root, const std::string& folder, Names& names);

std::string path_in(const std::string& folder, const std::string& name);

/// Whatever is there, with all below it. False where something is left.
bool remove_all(int folder, const std::string& path);

} // namespace git_sandbox::guest
