#include "git_sandbox/git/rewrite.hpp"

#include "git_sandbox/base/collections.hpp"

#include <set>

namespace git_sandbox {

namespace {

/// A commit or a tag with other ids in the lines that start it, and all else as it was.
std::string write_with_links(const Git& git, const char* type, const std::string& id, const std::string& links)
{
    const auto text = git.run({"cat-file", type, id});
    std::string_view rest = text;
    while (rest.starts_with("tree ") || rest.starts_with("parent ") || rest.starts_with("object "))
        rest = cut(rest, "\n").second;
    return std::string(trim(git.run({"hash-object", "-w", "-t", type, "--stdin"}, links + std::string(rest))));
}

} // namespace

ObjectId Rewritable::with_tree(const Git& git, const ObjectId& tree) const
{
    auto links = fmt::format("tree {}\n", tree.hex());
    for (const auto& parent : parents)
        links += fmt::format("parent {}\n", parent.hex());
    return ObjectId::from_hex(write_with_links(git, "commit", id.hex(), links));
}

std::map<ObjectId, ObjectId> rewrite_history(const Git& git, AgentHistory& history,
                                             const std::function<ObjectId(const Rewritable&)>& rewrite)
{
    std::map<ObjectId, ObjectId> renamed;
    const auto now_called = [&](const ObjectId& id) { return renamed.contains(id) ? renamed[id] : id; };
    const auto hex_of = [](const ObjectId& id) { return id ? id.hex() : ""; };
    const auto commits = std::exchange(history.commits, {});
    for (auto old = commits.rbegin(); old != commits.rend(); ++old) {
        Rewritable commit{ObjectId::from_hex(old->id)};
        const auto parents = git.run({"rev-parse", old->id + "^@"});
        for (const auto line : lines(parents))
            if (const auto parent = now_called(commit.old_parents.emplace_back(ObjectId::from_hex(line))))
                commit.parents.push_back(parent);
        if (const auto id = renamed[commit.id] = rewrite(commit); id != commit.first_parent())
            history.commits.insert(history.commits.begin(), {id.hex(), old->subject});
    }
    history.head = hex_of(now_called(ObjectId::from_hex(history.head)));
    for (auto& [name, id] : history.refs) {
        const auto commit = git.resolve(id + "^{commit}");
        if (const auto now = now_called(commit); now != commit)
            id = commit.hex() == id || !now ? hex_of(now)
                                            : write_with_links(git, "tag", id, fmt::format("object {}\n", now.hex()));
    }
    std::erase_if(history.refs, [](const auto& ref) { return ref.second.empty(); });
    return renamed;
}

std::string message_of(const Git& git, const ObjectId& commit)
{
    return std::string(cut(git.run({"cat-file", "commit", commit.hex()}), "\n\n").second);
}

Strings commits_leading_to(const Git& git, const AgentHistory& history, const ObjectId& tip)
{
    auto ids = commit_ids(history);
    if (!tip || ids.empty())
        return {};
    const auto start = fork_point(git, history, tip);
    const auto listing = git.run({"rev-list", "--stdin"}, tip.hex() + "\n" + (start ? "^" + start.hex() + "\n" : ""));
    const auto found = lines(listing);
    const std::set<std::string_view> leading(found.begin(), found.end());
    std::erase_if(ids, [&](const std::string& id) { return !leading.contains(id); });
    return ids;
}

ObjectId fork_point(const Git& git, const AgentHistory& history, const ObjectId& tip)
{
    const auto ids = commit_ids(history);
    if (!has(ids, tip.hex()))
        return tip;
    const auto line = git.run({"rev-list", "--first-parent", fmt::format("--max-count={}", ids.size() + 1), tip.hex()});
    for (const auto id : lines(line))
        if (!has(ids, id))
            return ObjectId::from_hex(id);
    return {};
}

Strings commit_ids(const AgentHistory& history)
{
    Strings ids;
    for (auto commit = history.commits.rbegin(); commit != history.commits.rend(); ++commit)
        ids.push_back(commit->id);
    return ids;
}

} // namespace git_sandbox
