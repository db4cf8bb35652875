#pragma once

#include "git_sandbox/base/system.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <chrono>
#include <functional>

namespace git_sandbox {

/// What tells that a file is unchanged without reading it. Unlike mtime, no program can set ctime.
struct FileIdentity {
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t ctime_ns = 0;

    static FileIdentity of(const struct stat& status);
    bool operator==(const FileIdentity&) const = default;
    /// False where the file could change again, after `clock_ns`, and keep its ctime.
    bool is_older_than(std::int64_t clock_ns) const;
};

std::int64_t modified_ns(const struct stat& status);

/// All zero for a missing file.
FileIdentity identity_of(const fs::path& path);
/// The time that the file system would give to a change in this folder now.
std::int64_t file_clock_ns(const fs::path& folder);

Fd open_file(const fs::path& path, int flags, mode_t mode = 0600);
/// As `open_beneath` for reading, where only a regular file will do: a FIFO would block.
Fd open_regular_beneath(int folder, const std::string& path);
/// The target of a symlink that is reached in the same way.
std::optional<std::string> read_link_beneath(int folder, const std::string& path);
struct stat status_of(int fd);
/// The names in a folder, without "." and "..".
Strings list_folder(int folder);

/// Fills the buffer unless the file ends first. Returns the bytes read.
std::size_t read_up_to(int fd, char* buffer, std::size_t size);
void read_blocks(int fd, const std::function<void(std::string_view)>& take);
std::string read_all(int fd);
/// Nothing for a missing file. Any other failure throws.
std::optional<std::string> read_file(const fs::path& path);
/// What a named pipe's writer sends, up to 1 MiB. Empty where no writer comes within a second, or none ends in time.
std::string read_pipe(const fs::path& path, std::chrono::seconds patience);
void write_all(int fd, std::string_view bytes);
/// Makes the folders above, and replaces the file in one step.
void write_file(const fs::path& path, std::string_view bytes, mode_t mode = 0600);
/// The same, where a power cut must leave either the old file or the new.
void write_synced(const fs::path& path, std::string_view bytes);
void append_line(const fs::path& path, std::string_view line);
/// Shares the blocks where the file system has reflinks.
void copy_contents(int from, int to);
/// With its time, which git compares an index's entries with to notice edits within one tick.
void copy_if_present(const fs::path& from, const fs::path& to);

/// For a file that nobody writes to again. It is copied where the file system has no hard links.
void link_or_copy(const fs::path& from, const fs::path& to);

/// Removes a tree of any depth and any modes, following no symlink. A missing one is no error.
void remove_tree_at(int folder, const std::string& name);
void remove_tree(const fs::path& path);

} // namespace git_sandbox
