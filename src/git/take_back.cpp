#include "git_sandbox/git/take_back.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/git/state_change.hpp"

namespace git_sandbox {

namespace {

/// Does nothing, and is false, where `now` has an item that neither of the others has.
template <typename Map>
bool take_back_items(const Map& earlier, const Map& later, Map& now)
{
    const auto holds = [](const Map& map, const auto& item) {
        return map.contains(item.first) && map.at(item.first) == item.second;
    };
    if (!std::ranges::all_of(now, [&](const auto& item) { return holds(earlier, item) || holds(later, item); }))
        return false;
    std::erase_if(now, [&](const auto& item) { return !holds(earlier, item); });
    for (const auto& item : earlier)
        if (!holds(later, item))
            now.insert(item);
    return true;
}

void take_back_unfinished(const Unfinished& earlier, const Unfinished& later, GitState& now)
{
    if (take_back_items(earlier.files, later.files, now.unfinished.files))
        take_back_items(earlier.conflicts, later.conflicts, now.unfinished.conflicts);
    // The user has staged something else there since.
    std::erase_if(now.unfinished.conflicts,
                  [&](const auto& conflict) { return now.staged(conflict.first) != nullptr; });
}

} // namespace

Strings take_back(const GitState& earlier, const GitState& later, GitState& now, const Strings& immovable)
{
    const auto can_return = [&](const std::string& name) {
        return now.ref(name) == earlier.ref(name) || (now.ref(name) == later.ref(name) && !has(immovable, name));
    };
    const bool head_changed = earlier.head != later.head || earlier.head_ref != later.head_ref;
    const auto is_at = [&](const GitState& state) {
        return now.head_ref == state.head_ref &&
               (now.head == state.head || (!now.head_ref.empty() && now.head == later.ref(now.head_ref)));
    };
    const bool head_returns = head_changed &&
                              (is_at(later) || is_at(earlier) || (now.head_ref == later.head_ref && !now.head)) &&
                              can_return(earlier.head_ref) && !has(immovable, earlier.head_ref);

    Strings stayed;
    for (const auto& name : refs_between(earlier, later)) {
        if (can_return(name) && (name != now.head_ref || head_returns))
            now.set_ref(name, earlier.ref(name));
        else if (now.ref(name) != earlier.ref(name))
            stayed.push_back(name);
    }
    if (head_returns)
        std::tie(now.head_ref, now.head) = std::tie(earlier.head_ref, earlier.head);
    else if (head_changed && now.head_ref == later.head_ref && !has(stayed, now.head_ref))
        stayed.emplace_back("HEAD");
    if (head_returns || !head_changed)
        take_back_index(earlier, later, now, {""});
    if (now.head == earlier.head && now.head_ref == earlier.head_ref)
        take_back_unfinished(earlier.unfinished, later.unfinished, now);

    std::erase_if(now.stashes, [&](const ObjectId& id) { return has(later.stashes, id) && !has(earlier.stashes, id); });
    for (const auto& id : earlier.stashes)
        if (!has(later.stashes, id) && !has(now.stashes, id))
            now.stashes.push_back(id);
    return stayed;
}

void take_back_index(const GitState& earlier, const GitState& later, GitState& now, const Strings& paths)
{
    // Git sets an entry's flags in a second step, so they do not count.
    const auto content = [](const IndexEntry* entry) {
        return entry == nullptr || (entry->flags & IndexEntry::intent_to_add) != 0 ? std::pair(ObjectId{}, 0U)
                                                                                   : std::pair(entry->id, entry->mode);
    };
    auto entries = entries_between(*later.index, *earlier.index);
    std::erase_if(entries, [&](const IndexEntry& entry) {
        return content(now.staged(entry.path)) != content(later.staged(entry.path)) ||
               !is_within_any(entry.path, paths);
    });
    now.index.set(std::move(entries));
}

Strings immovable_refs(const Git& git, const GitState& earlier, const GitState& later, const GitState& now)
{
    const auto changed = refs_between(earlier, later);
    auto immovable = changed.empty() && earlier.head_ref == later.head_ref ? Strings{} : branches_in_use(git, now);
    for (const auto& name : changed) {
        const auto tip = later.ref(name);
        if (!name.starts_with("refs/heads/") || git.is_ancestor(tip, earlier.ref(name)))
            continue;
        // A new branch may start at a commit that was pushed long ago, so only its own name counts.
        const auto remotes = earlier.ref(name) ? "refs/remotes" : "refs/remotes/*/" + short_name(name);
        if (!git.run({"for-each-ref", "--count=1", "--contains", tip.hex(), remotes}).empty())
            immovable.push_back(name);
    }
    return immovable;
}

} // namespace git_sandbox
