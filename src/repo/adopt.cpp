#include "git_sandbox/repo/adopt.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/repo/object_database.hpp"
#include "git_sandbox/repo/text_diff.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

std::string short_name(const std::string& ref)
{
    return std::string(cut(cut(ref, "/").second, "/").second);
}

Strings branches_checked_out_elsewhere(const Git& git, const GitState& now)
{
    Strings branches;
    for (const auto& line : strings_from_nul(git.run({"worktree", "list", "--porcelain", "-z"})))
        if (line.starts_with("branch ") && line != "branch " + now.head_ref)
            branches.emplace_back(cut(line, " ").second);
    return branches;
}

} // namespace

void advance_index(const Git& git, const GitState& state, const ObjectId& from, const ObjectId& to)
{
    if (from == to)
        return;
    const ObjectDatabase objects(git.common_dir / "objects");
    std::vector<IndexEntry> entries;
    pair_by_path(
        list_tree(git, from), list_tree(git, to), [&](const IndexEntry* old_entry, const IndexEntry* new_entry) {
            if (old_entry != nullptr && new_entry != nullptr && *old_entry == *new_entry)
                return;
            auto entry = new_entry != nullptr ? *new_entry : IndexEntry{.path = old_entry->path};
            if (const auto* staged = state.staged(entry.path);
                staged != nullptr && old_entry != nullptr && new_entry != nullptr) {
                entry.flags = staged->flags & ~IndexEntry::intent_to_add;
                if (staged->id != old_entry->id && S_ISREG(staged->mode & old_entry->mode & entry.mode) &&
                    entry.mode != gitlink_mode)
                    if (const auto merged =
                            merge_text(objects.read(old_entry->id), objects.read(staged->id), objects.read(entry.id)))
                        entry.id = objects.write_blob(*merged);
            }
            entries.push_back(entry);
        });
    write_index_entries(git, entries);
}

Adoption adopt_history(const Git& git, const GitState& before, const AgentHistory& history, AdoptHead head,
                       const std::string& spare_prefix)
{
    Adoption adoption;
    const auto now = GitState::read(git, before.prefix);
    const auto busy = branches_checked_out_elsewhere(git, now);
    const auto tip = ObjectId::from_hex(history.head);
    // The user may have committed or switched branch meanwhile, and then their HEAD is not ours to move.
    bool follows = head == AdoptHead::follow && tip && now.head_ref == before.head_ref && now.head == before.head &&
                   !has(busy, history.head_ref);
    if (history.head_ref.empty() && !git.is_ancestor(now.head, tip))
        follows = false;

    auto refs = history.refs;
    if (history.head_ref.empty() && !follows && !history.commits.empty() && head != AdoptHead::absorb)
        refs["refs/heads/" + spare_prefix + "detached"] = history.head;
    for (const auto& [name, hex] : refs) {
        const auto id = ObjectId::from_hex(hex);
        const auto current = now.ref(name);
        if (current == id || (name == now.head_ref && name == history.head_ref && head == AdoptHead::absorb))
            continue;
        const bool is_branch = name.starts_with("refs/heads/");
        const bool may_move = name == now.head_ref ? follows : !has(busy, name);
        if (may_move && (is_branch ? git.is_ancestor(current, id) : !current) &&
            git.ask({"update-ref", "-m", "git sandbox", name, hex, current.hex()})) {
            if (is_branch)
                adoption.branches_set.push_back(short_name(name));
            continue;
        }
        const auto spare = spare_prefix + short_name(name);
        git.update_refs({{(is_branch ? "refs/heads/" : "refs/tags/") + spare, id}});
        adoption.renamed.emplace_back(short_name(name), spare);
    }

    if (follows && history.head_ref != now.head_ref &&
        (history.head_ref.empty() || git.resolve(history.head_ref) == tip)) {
        point_head(git, history.head_ref, tip);
        adoption.switched_to = history.head_ref.empty() ? tip.hex().substr(0, 7) : short_name(history.head_ref);
    } else if (follows && history.head_ref.empty()) {
        point_head(git, "", tip);
    }
    advance_index(git, now, now.head, git.resolve("HEAD"));

    const auto stashed = history.stashes.empty() ? "" : git.run({"stash", "list", "--format=%H"});
    for (const auto& stash : history.stashes)
        if (!contains(stashed, stash) &&
            git.ask({"stash", "store", "-m", fmt::format("made by the agent ({})", trim(spare_prefix, "/")), stash}))
            ++adoption.stashes;
    return adoption;
}

} // namespace git_sandbox
