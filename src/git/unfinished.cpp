#include "git_sandbox/git/unfinished.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/paths.hpp"

namespace git_sandbox {

const Strings Unfinished::markers{"rebase-merge",     "rebase-apply", "MERGE_HEAD",
                                  "CHERRY_PICK_HEAD", "REVERT_HEAD",  "sequencer"};

std::map<std::string, std::string> Unfinished::read_files(const fs::path& git_dir)
{
    std::map<std::string, std::string> found;
    if (std::ranges::none_of(markers, [&](const auto& name) { return fs::exists(git_dir / name); }))
        return found;
    auto names = markers;
    append(names, Strings{"MERGE_MSG", "MERGE_MODE", "MERGE_AUTOSTASH", "MERGE_RR", "AUTO_MERGE", "REBASE_HEAD"});
    for (const auto& name : names) {
        if (fs::is_regular_file(git_dir / name))
            found[name] = read_file(git_dir / name).value_or("");
        if (!fs::is_directory(git_dir / name))
            continue;
        for (const auto& file : fs::recursive_directory_iterator(git_dir / name))
            if (file.is_regular_file())
                found[file.path().lexically_relative(git_dir)] = read_file(file).value_or("");
    }
    return found;
}

std::string Unfinished::command() const
{
    if (files.contains("rebase-apply/applying"))
        return "am";
    if (!text("head-name").empty())
        return "rebase";
    if (files.contains("MERGE_HEAD"))
        return "merge";
    if (files.contains("REVERT_HEAD") || text("sequencer/todo").starts_with("revert"))
        return "revert";
    return files.empty() ? "" : "cherry-pick";
}

bool Unfinished::has_more_steps() const
{
    return std::ranges::any_of(files, [](const auto& file) { return contains(file.first, "/"); });
}

std::string Unfinished::text(const std::string& name) const
{
    for (const auto* folder : {"", "rebase-merge/", "rebase-apply/"})
        if (const auto file = files.find(folder + name); file != files.end())
            return std::string(trim(file->second));
    return {};
}

ObjectId Unfinished::autostash() const
{
    return ObjectId::from_hex(text("autostash") + text("MERGE_AUTOSTASH"));
}

void require_no_other_under_way(const Git& git, const Unfinished& known)
{
    if (const Unfinished now{Unfinished::read_files(git.git_dir)}; now && now.files != known.files)
        throw Error(
            fmt::format("a {} is under way", now.command()),
            fmt::format("finish it with `git {0} --continue`, or give it up with `git {0} --abort`", now.command()));
}

void write_unfinished(const Git& git, const Unfinished& from, const Unfinished& to)
{
    std::string lines;
    for (const auto& [path, stages] : to.conflicts) {
        if (from.conflicts.contains(path) && from.conflicts.at(path) == stages)
            continue;
        lines += fmt::format("0 {}\t{}{}", ObjectId{}.hex(), path, '\0');
        for (const auto& entry : stages)
            lines += fmt::format("{:o} {} {}\t{}{}", entry.mode, entry.id.hex(), entry.flags, path, '\0');
    }
    if (!lines.empty())
        git.run({"update-index", "-z", "--index-info"}, lines);

    for (const auto& [name, content] : to.files)
        if (!from.files.contains(name) || from.files.at(name) != content)
            write_file(git.git_dir / name, content, 0644);
    for (const auto& file : from.files)
        if (!to.files.contains(file.first))
            fs::remove(git.git_dir / file.first);
    // Git takes even an empty folder for a rebase.
    for (const auto& name : Unfinished::markers)
        if (from.files != to.files &&
            std::ranges::none_of(to.files, [&](const auto& file) { return is_within(file.first, name); }))
            remove_tree(git.git_dir / name);
}

} // namespace git_sandbox
