#include "git_sandbox/tree/modified_paths.hpp"

#include "git_sandbox/git/object_database.hpp"

namespace git_sandbox {

Strings modified_paths(const Git& git, const View& surveyed)
{
    // The survey has just seen every file. Where all are as the index has them, git need not look at them again.
    PathCursor listed(surveyed.entries);
    const auto is_untouched = [&](const IndexEntry& staged) {
        const auto* entry = listed.find(staged.path);
        return entry != nullptr && staged.mode != gitlink_mode && staged.describes(entry->identity);
    };
    const auto& top = surveyed.repositories.front();
    if (std::ranges::all_of(*top.index, is_untouched))
        return strings_from_nul(git.run({"diff-index", "--cached", "--name-only", "-z", tree_of(top.head)}));

    const auto status =
        git.run({"status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=dirty"});
    Strings paths;
    for (const auto line : split_nul(status))
        paths.emplace_back(line.substr(3));
    return paths;
}

} // namespace git_sandbox
