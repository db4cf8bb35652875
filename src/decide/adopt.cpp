#include "git_sandbox/decide/adopt.hpp"

#include "git_sandbox/base/by_path.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/git/object_database.hpp"
#include "git_sandbox/git/text_diff.hpp"

namespace git_sandbox {

namespace {

/// Git cannot have both `a` and `a/b`.
bool clashes(const std::string& name, const GitState& state)
{
    return std::ranges::any_of(state.refs, [&](const auto& ref) {
        return ref.first != name && (is_within(ref.first, name) || is_within(name, ref.first));
    });
}

} // namespace

void advance_index(const Git& git, const GitState& earlier, GitState& now)
{
    // All that was staged belonged to what has now been concluded.
    const bool has_concluded = earlier.unfinished && !now.unfinished;
    if (earlier.head == now.head && !has_concluded)
        return;
    const ObjectDatabase objects(git.common_dir / "objects");
    std::vector<IndexEntry> entries;
    pair_by_path(has_concluded ? *now.index : list_tree(git, earlier.head), list_tree(git, now.head),
                 [&](const IndexEntry* old_entry, const IndexEntry* new_entry) {
                     if (old_entry != nullptr && new_entry != nullptr && old_entry->id == new_entry->id &&
                         old_entry->mode == new_entry->mode)
                         return;
                     auto entry = new_entry != nullptr ? *new_entry : IndexEntry{.path = old_entry->path};
                     if (const auto* staged = now.staged(entry.path);
                         staged != nullptr && old_entry != nullptr && new_entry != nullptr) {
                         entry.flags = staged->flags & ~IndexEntry::intent_to_add;
                         if (staged->id != old_entry->id && S_ISREG(staged->mode & old_entry->mode & entry.mode) &&
                             entry.mode != gitlink_mode)
                             if (const auto merged = merge_text(objects.read(old_entry->id), objects.read(staged->id),
                                                                objects.read(entry.id)))
                                 entry.id = objects.write("blob", *merged);
                     }
                     entries.push_back(entry);
                 });
    now.index.set(std::move(entries));
}

Adoption adopt_history(const Git& git, const GitState& before, const AgentHistory& history, AdoptHead head,
                       const std::string& fallback_prefix, GitState& now)
{
    Adoption adoption;
    const auto busy = branches_in_use(git, now);
    const auto tip = ObjectId::from_hex(history.head);
    // The user may have committed or switched branch meanwhile, and then their HEAD is not ours to move.
    bool follows = head == AdoptHead::follow && tip && now.head_ref == before.head_ref && now.head == before.head &&
                   !has(busy, history.head_ref);
    if (history.head_ref.empty() && !history.concludes && !git.is_ancestor(now.head, tip))
        follows = false;
    follows = follows && (!now.unfinished || (history.concludes && now.unfinished.files == before.unfinished.files));
    const auto rebased = follows ? now.unfinished.text("head-name") : "";

    auto refs = history.refs;
    if (history.head_ref.empty() && !follows && !history.commits.empty() && head != AdoptHead::absorb)
        refs["refs/heads/" + fallback_prefix + "detached"] = history.head;
    for (const auto& [name, hex] : refs) {
        const auto id = ObjectId::from_hex(hex);
        const auto current = now.ref(name);
        if (current == id || (name == now.head_ref && name == history.head_ref && head == AdoptHead::absorb))
            continue;
        const bool is_branch = name.starts_with("refs/heads/");
        const bool may_move = name == now.head_ref ? follows : !has(busy, name);
        const bool is_rebased = name == rebased && current == before.ref(name);
        if (may_move && (is_branch ? is_rebased || git.is_ancestor(current, id) : !current) && !clashes(name, now)) {
            now.set_ref(name, id);
            if (is_branch)
                adoption.branches_set.push_back(short_name(name));
            continue;
        }
        const auto fallback = fallback_prefix + short_name(name);
        now.set_ref((is_branch ? "refs/heads/" : "refs/tags/") + fallback, id);
        adoption.renamed.emplace_back(short_name(name), fallback);
    }

    if (follows && (history.head_ref.empty() || now.ref(history.head_ref) == tip)) {
        if (history.head_ref != now.head_ref && (rebased.empty() || history.head_ref != rebased))
            adoption.switched_to = history.head_ref.empty() ? tip.hex().substr(0, 7) : short_name(history.head_ref);
        now.head_ref = history.head_ref;
        now.head = tip;
        adoption.concluded = std::exchange(now.unfinished, {}).command();
    }
    for (const auto& hex : history.stashes)
        if (const auto stash = ObjectId::from_hex(hex); !has(now.stashes, stash)) {
            now.stashes.push_back(stash);
            ++adoption.stashes;
        }
    return adoption;
}

} // namespace git_sandbox
