#include "git_sandbox/git/state_change.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/git/object_database.hpp"

#include <set>
#include <thread>

namespace git_sandbox {

Strings refs_between(const GitState& from, const GitState& to)
{
    Strings names;
    for (const auto* state : {&from, &to})
        for (const auto& ref : state->refs)
            if (from.ref(ref.first) != to.ref(ref.first))
                names.push_back(ref.first);
    sort_unique(names);
    return names;
}

bool is_same_state(const GitState& one, const GitState& other)
{
    return std::tie(one.head_ref, one.head, one.refs, one.stashes, one.index, one.unfinished) ==
           std::tie(other.head_ref, other.head, other.refs, other.stashes, other.index, other.unfinished);
}

void wait_for_git_locks(const Git& git, const Strings& refs)
{
    std::vector<fs::path> files{git.index_file, git.git_dir / "HEAD", git.common_dir / "packed-refs",
                                git.common_dir / "refs/stash", git.common_dir / "reftable/tables.list"};
    for (const auto& name : refs)
        files.push_back(git.common_dir / name);
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 1s;
    for (auto& lock : files)
        for (lock += ".lock"; identity_of(lock).inode != 0; std::this_thread::sleep_for(20ms))
            if (std::chrono::steady_clock::now() > deadline)
                throw Error(fmt::format("another git process holds {}. Nothing was changed", lock.string()),
                            "let it end, or close the editor that it opened; if there is none, remove that file");
}

void keep_what_is_dropped(const Git& git, const GitState& from, const GitState& to, const std::string& prefix)
{
    std::map<std::string, ObjectId> retained;
    const auto keep_unless_under = [&](const ObjectId& id, const ObjectId& tip) {
        if (!git.is_ancestor(id, tip))
            retained[prefix + id.hex()] = id;
    };
    for (const auto& name : refs_between(from, to))
        keep_unless_under(from.ref(name), to.ref(name));
    if (from.head_ref.empty())
        keep_unless_under(from.head, to.head);
    for (const auto& stash : from.stashes)
        if (!has(to.stashes, stash))
            keep_unless_under(stash, {});
    auto entries = entries_between(*to.index, *from.index);
    if (from.unfinished != to.unfinished) {
        keep_unless_under(from.unfinished.autostash(), {});
        for (const auto& conflict : from.unfinished.conflicts)
            append(entries, conflict.second);
    }
    std::set<std::string> blobs;
    for (const auto& entry : entries)
        if (entry.mode != 0 && entry.mode != gitlink_mode && (entry.flags & IndexEntry::intent_to_add) == 0)
            blobs.insert(fmt::format("100644 blob {0}\t{0}\n", entry.id.hex()));
    if (!blobs.empty()) {
        const auto tree =
            ObjectId::from_hex(trim(git.run({"mktree", "--missing"}, join({blobs.begin(), blobs.end()}, ""))));
        retained[prefix + tree.hex()] = tree;
    }
    git.update_refs(retained);
}

void write_git_state(const Git& git, const GitState& from, const GitState& to, const std::string& reflog_message)
{
    auto entries = entries_between(*from.index, *to.index);
    for (const auto& conflict : from.unfinished.conflicts)
        if (!to.unfinished.conflicts.contains(conflict.first) && to.staged(conflict.first) == nullptr)
            entries.push_back({.path = conflict.first});
    write_index_entries(git, entries);
    write_unfinished(git, from.unfinished, to.unfinished);

    // Each names the value that it expects, and none is made if the input is cut short.
    Strings updates;
    for (const auto& name : refs_between(from, to))
        append(updates, Strings{"update " + name, to.ref(name).hex(), from.ref(name).hex()});
    if (!updates.empty())
        git.run({"update-ref", "-m", reflog_message, "-z", "--stdin"},
                nul_terminated({"start"}) + nul_terminated(updates) + nul_terminated({"commit"}));
    if (to.head_ref.empty() && (!from.head_ref.empty() || from.head != to.head))
        git.run({"update-ref", "--no-deref", "-m", reflog_message, "HEAD", to.head.hex()});
    else if (to.head_ref != from.head_ref)
        git.run({"symbolic-ref", "-m", reflog_message, "HEAD", to.head_ref});

    // Oldest first, so that the places of the newer ones stay as they are.
    for (std::size_t i = 0; i < from.stashes.size(); ++i)
        if (!has(to.stashes, from.stashes[i]))
            git.run({"stash", "drop", "--quiet", fmt::format("stash@{{{}}}", from.stashes.size() - 1 - i)});
    for (const auto& stash : to.stashes)
        if (!has(from.stashes, stash))
            git.run({"stash", "store", "-m", "made by an agent, " + reflog_message, stash.hex()});
}

} // namespace git_sandbox
