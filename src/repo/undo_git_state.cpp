#include "git_sandbox/repo/undo_git_state.hpp"

namespace git_sandbox {

namespace {

bool same(const IndexEntry* one, const IndexEntry* other)
{
    return one != nullptr && other != nullptr ? *one == *other : one == other;
}

void undo_index_from(const Git& git, const GitState& earlier, const GitState& later, const GitState& now,
                     const Strings& paths)
{
    std::vector<IndexEntry> entries;
    pair_by_path(earlier.index, later.index, [&](const IndexEntry* old_entry, const IndexEntry* new_entry) {
        const auto& path = (old_entry != nullptr ? old_entry : new_entry)->path;
        if (same(old_entry, new_entry) || !same(now.staged(path), new_entry))
            return;
        if (std::ranges::any_of(paths, [&](const auto& chosen) { return is_within(path, chosen); }))
            entries.push_back(old_entry != nullptr ? *old_entry : IndexEntry{.path = path});
    });
    write_index_entries(git, entries);
}

} // namespace

bool undo_git_state(const Git& git, const GitState& earlier, const GitState& later)
{
    const bool head_moved = earlier.head != later.head || earlier.head_ref != later.head_ref;
    if (!head_moved && earlier.index == later.index)
        return true;
    const auto now = GitState::read(git, earlier.prefix);
    if (head_moved) {
        // A crash may have left either half done, so each half accepts both ends.
        const bool branch_moves = !earlier.head_ref.empty() && later.ref(earlier.head_ref) != earlier.head &&
                                  now.ref(earlier.head_ref) != earlier.head;
        const bool head_is_known = (now.head_ref == later.head_ref && now.head == later.head) ||
                                   (now.head_ref == earlier.head_ref && now.head == earlier.head);
        if (!head_is_known || (!earlier.head_ref.empty() && now.ref(earlier.head_ref) != earlier.head &&
                               now.ref(earlier.head_ref) != later.ref(earlier.head_ref)))
            return false;
        if (branch_moves) {
            const auto tip = now.ref(earlier.head_ref);
            const bool drops_commits = !git.is_ancestor(tip, earlier.head);
            if (drops_commits &&
                !git.run({"for-each-ref", "--count=1", "--contains", tip.hex(), "refs/remotes"}).empty())
                return false;
            git.update_refs({{earlier.head_ref, earlier.head}});
        }
        if (now.head_ref != earlier.head_ref || earlier.head_ref.empty())
            point_head(git, earlier.head_ref, earlier.head);
    }
    undo_index_from(git, earlier, later, now, {""});
    return true;
}

void undo_index(const Git& git, const GitState& earlier, const GitState& later, const Strings& paths)
{
    if (earlier.head == later.head && earlier.index != later.index)
        undo_index_from(git, earlier, later, GitState::read(git, earlier.prefix), paths);
}

} // namespace git_sandbox
