#include "resolve.hpp"

#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/review/review.hpp"

namespace git_sandbox {

namespace {

/// The index of a merge or the like, with a run's changes.
struct Resolution {
    ObjectId tree;
    /// The paths in conflict that the run changed and left with no conflict markers; and the others.
    Strings resolved;
    Strings unresolved;
    /// Files where the run's edits overlap the user's unstaged ones. The tree holds both.
    Strings inseparable;
};

Resolution resolve_with(const Repository& repository, const GitState& now, const std::vector<Change>& changes)
{
    static const Pattern marker(R"((?m)^(?:<{7,}|>{7,}) )");
    Resolution resolution;
    auto staged = *now.index;
    std::erase_if(staged, [](const IndexEntry& entry) { return (entry.flags & IndexEntry::intent_to_add) != 0; });
    auto whole = changes;
    for (const auto& conflict : now.unfinished.conflicts) {
        const auto change = std::ranges::find(whole, conflict.first, &Change::path);
        const auto after = change != whole.end() ? change->after : std::nullopt;
        const bool has_markers = after && after->is_stored_and_small() && marker.found_in(repository.read(*after));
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

} // namespace

CommitTree plan_on_top(const Repository& repository, const GitState& before, std::vector<Change> changes,
                       PlannedCommit& plan)
{
    const auto& git = repository.git();
    const auto tip = ObjectId::from_hex(plan.histories.top()->head);
    plan.parents = {tip};
    plan.adoption = AdoptHead::follow;
    plan.keeps_commits = true;
    // These hold work of the user's: git's autostash comes back at the end, and looks like a change of the run's.
    const auto stash = before.unfinished.autostash();
    auto users = stash ? git.paths_between(git.resolve(stash.hex() + "^"), stash) : Strings{};
    append(users, plan.histories.taken_out);
    // So do those that differed from the index, which a tree of the files as they were shows.
    std::vector<Change> as_they_were;
    for (const auto& change : changes)
        if (change.before && !before.unfinished.conflicts.contains(change.path()))
            as_they_were.push_back({std::nullopt, change.before});
    append(users, git.paths_between(resolve_with(repository, before, {}).tree,
                                    resolve_with(repository, before, as_they_were).tree));
    std::ranges::copy_if(users, std::back_inserter(plan.left_out),
                         [&](const auto& path) { return find_by_path(changes, path) != nullptr; });
    std::erase_if(changes, [&](const Change& change) { return has(users, change.path()); });
    for (auto& change : changes)
        change.before = change.after ? std::nullopt : change.before;
    return {build_commit_tree(repository, tip, changes, {}).tree};
}

CommitTree plan_conclusion(const Repository& repository, const Run& run, const GitState& now,
                           const std::vector<Change>& changes, PlannedCommit& plan)
{
    const auto& git = repository.git();
    const auto& unfinished = now.unfinished;
    if (unfinished.has_more_steps() || !plan.branch.empty())
        throw Error(fmt::format("the {} is still under way, and only git can go on with it", unfinished.command()),
                    fmt::format("`git sandbox keep {}` stages what the agent resolved", run.record.id));
    const auto resolution = resolve_with(repository, now, changes);
    if (!resolution.unresolved.empty())
        throw Error("these are still in conflict: " + join_some(resolution.unresolved, 10),
                    "resolve them and `git add` them, then run the command again");
    plan.parents = {now.head};
    const auto merged = unfinished.text("MERGE_HEAD");
    for (const auto id : lines(merged))
        plan.parents.push_back(ObjectId::from_hex(id));
    plan.author_of = ObjectId::from_hex(unfinished.text("CHERRY_PICK_HEAD"));
    if (unfinished.files.contains("MERGE_MSG"))
        plan.message = git.run({"stripspace", "--strip-comments"}, unfinished.text("MERGE_MSG"));
    plan.concludes = true;
    return {resolution.tree, resolution.inseparable};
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
    now.index.set(std::move(entries));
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
