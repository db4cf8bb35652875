#pragma once

#include "git_sandbox/base/text.hpp"

#include <filesystem>

namespace git_sandbox {

namespace fs = std::filesystem;

/// These four work on relative, slash-separated paths, where "" is the top.
std::string_view file_name(std::string_view path);
std::string_view parent_folder(std::string_view path);
std::string join_path(std::string_view folder, std::string_view name);
/// True for the folder itself too.
bool is_within(std::string_view path, std::string_view folder);
bool is_within_any(std::string_view path, const Strings& folders);

/// Where a path lies below a root, as a relative path. Both are absolute, and symlinks are not followed.
std::optional<std::string> relative_within(const fs::path& path, const fs::path& root);

/// The same for all spellings that APFS, HFS+ or a case-folding ext4 takes for one path: in small letters, composed,
/// and with no invisible character.
std::string folded(std::string_view path);

/// Matches the last components of a path, in any spelling. `*` stays within a component, and a final `/**` takes all
/// below.
bool matches_path(std::string_view pattern, std::string_view path);
bool matches_any_path(const Strings& patterns, std::string_view path);

} // namespace git_sandbox
