#include "resolve.hpp"

#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/tree/commit_tree.hpp"

namespace git_sandbox {

Resolution resolve_with(const Repository& repository, const GitState& now, const std::vector<Change>& changes)
{
    static const Pattern marker(R"((?m)^(?:<{7,}|>{7,}) )");
    Resolution resolution;
    auto staged = now.index;
    std::erase_if(staged, [](const IndexEntry& entry) { return (entry.flags & IndexEntry::intent_to_add) != 0; });
    auto whole = changes;
    for (const auto& conflict : now.unfinished.conflicts) {
        const auto change = std::ranges::find(whole, conflict.first, &Change::path);
        const auto after = change != whole.end() ? change->after : std::nullopt;
        const bool has_markers = after && after->is_stored() && after->identity.size <= large_file_size &&
                                 marker.found_in(repository.read(*after));
        (change == whole.end() || has_markers ? resolution.unresolved : resolution.resolved).push_back(conflict.first);
        // There is no staged version for the change to be made to.
        if (after)
            change->before.reset();
        else if (change != whole.end())
            whole.erase(change);
    }
    auto built = build_commit_tree(repository, write_tree_with(repository.git(), {}, staged), whole, {});
    resolution.tree = built.tree;
    resolution.inseparable = std::move(built.inseparable);
    return resolution;
}

void stage_resolved(const Repository& repository, const Run& run, GitState& now)
{
    const auto& before = run.before().repositories.front();
    if (now.unfinished.conflicts.empty() || now.unfinished.files != before.unfinished.files || now.head != before.head)
        return;
    auto changes = content_changes(run.changes(), false);
    std::erase_if(changes, [&](const Change& change) { return !now.unfinished.conflicts.contains(change.path()); });
    const auto resolution = resolve_with(repository, now, changes);
    const auto files = list_tree(repository.git(), resolution.tree);
    std::vector<IndexEntry> entries;
    for (const auto& path : resolution.resolved) {
        if (const auto* file = find_by_path(files, path))
            entries.push_back(*file);
        now.unfinished.conflicts.erase(path);
    }
    set_entries(now.index, std::move(entries));
}

void require_not_left_halfway(const Run& run)
{
    const auto& before = run.before().repositories.front();
    const auto events = run.events();
    if (const auto* history = events.top_history(); history != nullptr && before.unfinished.has_more_steps() &&
                                                    !history->concludes && history->head != before.head.hex())
        throw Error(
            fmt::format(
                "the agent left the {} at a later step, and only a finished one can be taken over. Nothing was changed",
                before.unfinished.command()),
            fmt::format("`git sandbox revert {}` goes back to where it stopped; the agent's commits stay in {}",
                        run.record.id, run.ref("head")));
}

} // namespace git_sandbox
