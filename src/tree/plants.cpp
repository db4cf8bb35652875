#include "git_sandbox/tree/plants.hpp"

#include "git_sandbox/base/pattern.hpp"

namespace git_sandbox {

namespace {

/// A folder with these in it is a repository to git, which then reads its config.
std::optional<std::string> head_of_bare_repository(const std::string& path, const View& after)
{
    static const Pattern part(
        R"((?i)^(.*?)(?:^|/)(?:HEAD|config|config\.worktree|commondir|objects|refs|hooks(?:/[^/]+)?)$)");
    const auto match = part.find(path);
    if (match.empty())
        return std::nullopt;
    const auto exists = [&](const char* name) { return after.find(join_path(match[1], name)) != nullptr; };
    return exists("HEAD") && (exists("commondir") || (exists("objects") && exists("refs")))
               ? std::optional(join_path(match[1], "HEAD"))
               : std::nullopt;
}

} // namespace

bool blocks_git(const Entry& entry)
{
    if (entry.kind != Entry::Kind::fifo && entry.kind != Entry::Kind::symlink)
        return false;
    // Git follows no link in the place of the other two.
    const auto name = lowercase(file_name(entry.path));
    return name == ".gitmodules" ||
           (entry.kind == Entry::Kind::fifo && (name == ".gitignore" || name == ".gitattributes"));
}

std::vector<Plant> find_plants(const std::vector<Change>& changes, const View& after, const Strings& guarded)
{
    std::map<std::string, std::string> kinds;
    for (const auto& change : changes) {
        if (!change.after)
            continue;
        const auto& path = change.path();
        const bool is_link = change.after->kind == Entry::Kind::symlink;
        const auto reaches = [&](const std::string& guard) {
            return is_within(path, guard) || (is_link && is_within(guard, path));
        };
        if (change.after->kind == Entry::Kind::dot_git)
            kinds[path] = "repository";
        else if (blocks_git(*change.after))
            kinds[path] = "blocks-git";
        else if (change.after->kind != Entry::Kind::folder && std::ranges::any_of(guarded, reaches))
            kinds[path] = "guarded";
        else if (const auto head = head_of_bare_repository(path, after))
            kinds[*head] = "bare-repository";
    }
    std::vector<Plant> plants;
    for (const auto& [path, kind] : kinds)
        plants.push_back({path, kind});
    return plants;
}

} // namespace git_sandbox
