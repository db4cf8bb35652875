#include "git_sandbox/git/recent_history.hpp"

#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/git/object_database.hpp"

#include <set>

namespace git_sandbox {

using namespace std::string_literals;

std::set<std::string> keep_recent(Git git, const fs::path& objects, GivenHistory& history, const Strings& tips,
                                  unsigned commits)
{
    const auto refs = std::exchange(history.refs, {});
    const TempFolder scratch(objects.parent_path());
    write_file(scratch.path() / "shallow", history.shallow);
    git.environment["GIT_SHALLOW_FILE"] = scratch.path() / "shallow";
    std::string needed;
    for (const auto& tip : tips)
        needed += tip + "\n";
    std::string branches;
    std::string peeled_names;
    for (const auto& [name, id] : refs) {
        branches += name.starts_with("refs/heads/") || name.ends_with("/HEAD") ? id.hex() + "\n" : "";
        peeled_names += id.hex() + "^{}\n";
    }
    std::string listed;
    for (const auto& [from, how] : {std::pair(needed, "--no-walk"s),
                                    {needed, fmt::format("-{}", commits)},
                                    {branches, fmt::format("-{}", commits)}})
        if (!from.empty())
            listed += git.run({"rev-list", "--ignore-missing", how, "--parents", "--stdin"}, from);
    std::set<std::string_view> chosen;
    for (const auto line : lines(listed))
        chosen.insert(cut(line, " ").first);

    auto wanted = needed;
    for (const auto line : lines(listed)) {
        const auto ids = split(line, " ");
        const auto own = fmt::format("{}\n", ids.at(0));
        wanted += own;
        if (!std::ranges::all_of(ids, [&](auto id) { return chosen.contains(id); }) && !contains(history.shallow, own))
            history.shallow += own;
    }
    const auto peeled = git.run({"cat-file", "--batch-check=%(objectname)"}, peeled_names);
    auto ref = refs.begin();
    for (const auto target : lines(peeled)) {
        if (chosen.contains(target))
            wanted += history.refs.insert(*ref).first->second.hex() + "\n";
        ++ref;
    }
    const auto names = git.run({"rev-list", "--objects", "--no-walk", "--single-worktree", "--indexed-objects",
                                "--ignore-missing", "--missing=allow-any", "--stdin"},
                               wanted);
    const ObjectDatabase folder(objects);
    std::string present;
    std::set<std::string> lacking;
    for (const auto line : lines(names))
        if (const auto id = cut(line, " ").first; folder.has_seen(ObjectId::from_hex(id)))
            present.append(line).append("\n");
        else
            lacking.emplace(id);
    fs::create_directories(scratch.path() / "pack");
    git.environment["GIT_OBJECT_DIRECTORY"] = objects;
    git.run({"pack-objects", "--quiet", "--delta-base-offset", scratch.path() / "pack/pack"}, present);
    remove_tree(objects);
    fs::create_directories(objects);
    fs::rename(scratch.path() / "pack", objects / "pack");
    return lacking;
}

} // namespace git_sandbox
