#include "git_sandbox/base/paths.hpp"

#include <fnmatch.h>

#include <algorithm>

namespace git_sandbox {

std::string_view file_name(std::string_view path)
{
    return path.substr(path.rfind('/') + 1);
}

std::string_view parent_folder(std::string_view path)
{
    const auto slash = path.rfind('/');
    return path.substr(0, slash == std::string_view::npos ? 0 : slash);
}

std::string join_path(std::string_view folder, std::string_view name)
{
    std::string path;
    path.reserve(folder.size() + name.size() + 1);
    path.append(folder).append(folder.empty() || name.empty() ? "" : "/").append(name);
    return path;
}

bool is_within(std::string_view path, std::string_view folder)
{
    return folder.empty() || (path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/'));
}

bool is_within_any(std::string_view path, const Strings& folders)
{
    return std::ranges::any_of(folders, [&](const auto& folder) { return is_within(path, folder); });
}

std::optional<std::string> relative_within(const fs::path& path, const fs::path& root)
{
    const std::string inner(trim(path.lexically_normal().string(), "/"));
    const std::string outer(trim(root.lexically_normal().string(), "/"));
    if (!is_within(inner, outer))
        return std::nullopt;
    return std::string(trim(inner.substr(outer.size()), "/"));
}

bool matches_path(std::string_view pattern, std::string_view path)
{
    const bool takes_all_below = pattern.ends_with("/**");
    const std::string glob(takes_all_below ? pattern.substr(0, pattern.size() - 3) : pattern);
    const int flags = FNM_PATHNAME | FNM_CASEFOLD | (takes_all_below ? FNM_LEADING_DIR : 0);
    const std::string whole(path);
    const bool is_for_names = pattern.find('/') == std::string_view::npos;
    for (std::size_t start = is_for_names ? path.size() - file_name(path).size() : 0;; ++start) {
        if (::fnmatch(glob.c_str(), whole.c_str() + start, flags) == 0)
            return true;
        start = whole.find('/', start);
        if (start == std::string::npos)
            return false;
    }
}

bool matches_any_path(const Strings& patterns, std::string_view path)
{
    return std::ranges::any_of(patterns, [&](const auto& pattern) { return matches_path(pattern, path); });
}

} // namespace git_sandbox
