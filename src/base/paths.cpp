#include "git_sandbox/base/paths.hpp"

#include "git_sandbox/base/handle.hpp"

#include <fnmatch.h>
#include <utf8proc.h>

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

std::string folded(std::string_view path)
{
    if (std::ranges::all_of(path, [](unsigned char byte) { return byte < 0x80; }))
        return lowercase(path);
    // Name by name, since one that is not UTF-8 must not hide the others.
    std::string result;
    for (std::size_t start = 0; start < path.size();) {
        const auto name = path.substr(start, std::min(path.find('/', start), path.size() - 1) + 1 - start);
        utf8proc_uint8_t* bytes = nullptr;
        const auto size = utf8proc_map(
            reinterpret_cast<const utf8proc_uint8_t*>(name.data()), static_cast<utf8proc_ssize_t>(name.size()), &bytes,
            // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): they are flags
            static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
        const Handle<char, free> mapped(reinterpret_cast<char*>(bytes));
        result += size < 0 ? lowercase(name) : std::string(mapped.get(), static_cast<std::size_t>(size));
        start += name.size();
    }
    return result;
}

namespace {

bool matches_folded(std::string_view pattern, const std::string& path)
{
    const bool takes_all_below = pattern.ends_with("/**");
    // A review tries hundreds of patterns on each path, and the last letter rules most of them out.
    if (!pattern.empty() && pattern.back() >= 'a' && pattern.back() <= 'z' && !path.ends_with(pattern.back()))
        return false;
    const auto glob = folded(takes_all_below ? pattern.substr(0, pattern.size() - 3) : pattern);
    const int flags = FNM_PATHNAME | (takes_all_below ? FNM_LEADING_DIR : 0);
    const bool is_for_names = pattern.find('/') == std::string_view::npos;
    for (std::size_t start = is_for_names ? path.size() - file_name(path).size() : 0;; ++start) {
        if (::fnmatch(glob.c_str(), path.c_str() + start, flags) == 0)
            return true;
        start = path.find('/', start);
        if (start == std::string::npos)
            return false;
    }
}

} // namespace

bool matches_path(std::string_view pattern, std::string_view path)
{
    return matches_folded(pattern, folded(path));
}

bool matches_any_path(const Strings& patterns, std::string_view path)
{
    const auto whole = folded(path);
    return std::ranges::any_of(patterns, [&](const auto& pattern) { return matches_folded(pattern, whole); });
}

} // namespace git_sandbox
