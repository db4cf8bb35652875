#include "recent_history.hpp"

#include <set>

namespace git_sandbox {

RecentHistory RecentHistory::pack(const Git& git, const GitState& state, unsigned commits, const fs::path& objects)
{
    const auto head = state.head ? state.head.hex() + "\n" : "";
    std::string branches;
    std::string peeled_names;
    for (const auto& [name, id] : state.refs) {
        branches += name.starts_with("refs/heads/") || name.ends_with("/HEAD") ? id.hex() + "\n" : "";
        peeled_names += id.hex() + "^{}\n";
    }
    std::string listed;
    for (const auto& tips : {head, branches})
        if (!tips.empty())
            listed += git.run({"rev-list", fmt::format("--max-count={}", commits), "--parents", "--stdin"}, tips);
    std::set<std::string_view> chosen;
    for (const auto line : lines(listed))
        chosen.insert(cut(line, " ").first);

    RecentHistory history{.shallow = read_file(git.common_dir / "shallow").value_or("")};
    std::string wanted;
    for (const auto line : lines(listed)) {
        const auto ids = split(line, " ");
        const auto own = fmt::format("{}\n", ids.at(0));
        wanted += own;
        if (!std::ranges::all_of(ids, [&](auto id) { return chosen.contains(id); }) && !contains(history.shallow, own))
            history.shallow += own;
    }
    const auto peeled = git.run({"cat-file", "--batch-check=%(objectname)"}, peeled_names);
    auto ref = state.refs.begin();
    for (const auto target : lines(peeled)) {
        if (chosen.contains(target))
            wanted += history.refs.insert(*ref).first->second.hex() + "\n";
        ++ref;
    }
    fs::create_directories(objects / "pack");
    const auto names = git.run({"rev-list", "--objects", "--no-walk", "--single-worktree", "--indexed-objects",
                                "--missing=allow-any", "--stdin"},
                               wanted);
    git.run({"pack-objects", "--quiet", "--delta-base-offset", objects / "pack/pack"}, names);
    return history;
}

} // namespace git_sandbox
