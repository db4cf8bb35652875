#include "git_sandbox/decide/revert.hpp"

#include "git_sandbox/base/by_path.hpp"
#include "git_sandbox/decide/rewind.hpp"
#include "git_sandbox/git/state_change.hpp"
#include "git_sandbox/git/take_back.hpp"
#include "git_sandbox/tree/combine.hpp"
#include "held.hpp"

namespace git_sandbox {

namespace {

/// A decision has views of its own, as a run has.
Run folder_of(const Repository& repository, const Operation& decision)
{
    return {repository.sandbox_folder(), derive_record(decision, {decision})};
}

/// Takes back in `states` what an operation did to each repository.
void take_back_git(const Repository& repository, const View& earlier, const View& later, std::vector<GitState>& states,
                   Decided& decided)
{
    for (auto& now : states) {
        const auto* from = earlier.repository(now.prefix);
        const auto* to = later.repository(now.prefix);
        if (from == nullptr || to == nullptr || is_same_state(*from, *to))
            continue;
        const auto name = [&](const std::string& ref) {
            return short_name(ref) + (now.prefix.empty() ? "" : " in " + now.prefix);
        };
        const GitState refs_before{.refs = now.refs};
        for (const auto& ref :
             take_back(*from, *to, now, immovable_refs(repository.git_at(now.prefix).value(), *from, *to, now)))
            decided.refs_stayed.push_back(name(ref));
        for (const auto& ref : refs_between(refs_before, now))
            decided.refs_taken_back.push_back(name(ref));
    }
    sort_unique(decided.refs_stayed);
    sort_unique(decided.refs_taken_back);
}

/// A snapshot run answers for HEAD, its branch and the index. The user's other refs are their own.
View end_of_snapshot_run(const Run& run)
{
    View end{.repositories = run.view("after").repositories};
    for (auto& state : end.repositories) {
        const auto* start = run.before().repository(state.prefix);
        const auto branch = start->head_ref.empty() ? start->unfinished.text("head-name") : start->head_ref;
        const auto tip = state.ref(branch);
        std::tie(state.refs, state.stashes) = std::tie(start->refs, start->stashes);
        if (!branch.empty())
            state.set_ref(branch, tip);
    }
    return end;
}

std::vector<Change> written_by_applies(const Repository& repository, const RunRecord& record)
{
    Combined all;
    for (const auto& apply : record.applies)
        all.add(repository, folder_of(repository, apply).changes());
    return all.changes;
}

/// An isolated run answers only for what applying it wrote. The tree may have had the rest already.
std::vector<Change> within_what_was_applied(const Repository& repository, const RunRecord& record,
                                            const std::vector<Change>& way_back, const View* now = nullptr)
{
    if (record.applies.empty() || record.applies.front().effect.is_migrated)
        return way_back;
    const auto written = written_by_applies(repository, record);
    std::vector<Change> remaining;
    for (const auto& change : way_back) {
        const auto* step = find_by_path(written, change.path());
        // Such as conflict markers, which no merge would take out again.
        if (step != nullptr && now != nullptr && same(now->side(change.path()), step->after))
            remaining.push_back(step->reversed());
        else if (step != nullptr)
            remaining.push_back({change.before, change.after ? change.after : step->before});
    }
    std::erase_if(remaining, [](const Change& change) { return !change.before && !change.after; });
    return remaining;
}

/// All that the run has put in the tree.
std::vector<Change> written_by(const Repository& repository, const Run& run, const View& now)
{
    if (!run.record.is_in_tree)
        return written_by_applies(repository, run.record);
    auto changes = run.changes_in_tree();
    for (const auto& decision : run.record.decisions)
        if (decision.kind == Operation::Kind::restore)
            changes = changes_between(run.before(), with_changes(with_changes(run.before(), changes),
                                                                 folder_of(repository, decision).changes()));
    return overridden(reversed(within_what_was_applied(repository, run.record, reversed(std::move(changes)), &now)),
                      written_beside_views(repository, run));
}

std::vector<Change> way_back_to(const Run& run, const View& now)
{
    const auto& target = run.as_found();
    const auto masked = run.setup().masked;
    auto changes = changes_between(now, target);
    // A view may have no `.git` and no masked file. A repository that has come since is not ours to empty.
    std::erase_if(changes, [&](const Change& change) {
        const auto is_left = [](const Side& side) {
            return side && (side->is_ignored() || side->is_opaque() || side->kind == Entry::Kind::special);
        };
        return is_left(change.before) || is_left(change.after) || has(masked, change.path()) ||
               target.repository(now.repository_of(change.path()).prefix) == nullptr;
    });
    return changes;
}

} // namespace

void take_back_decisions(const Repository& repository, const std::vector<const Run*>& runs,
                         std::vector<GitState>& states, Decided& decided)
{
    std::map<unsigned, Operation, std::greater<>> decisions;
    std::set<unsigned> ids;
    for (const auto* run : runs) {
        ids.insert(run->record.id);
        for (const auto& decision : run->record.decisions)
            decisions[decision.number] = decision;
    }
    for (const auto& [number, decision] : decisions) {
        const auto own = folder_of(repository, decision);
        const auto last = std::ranges::find(runs, decision.run, [](const Run* run) { return run->record.id; });
        const bool is_theirs_alone =
            last != runs.end() &&
            ((*last)->record.origin.includes ||
             std::ranges::all_of(decision.effect.also, [&](unsigned id) { return ids.contains(id); }));
        if (decision.kind == Operation::Kind::restore || !own.has_view("after"))
            continue;
        if (is_theirs_alone)
            take_back_git(repository, own.before(), own.view("after"), states, decided);
        else if (decision.kind == Operation::Kind::commit)
            decided.refs_stayed.push_back(decision.branch.empty() ? "HEAD" : decision.branch);
    }
    if (const auto& run = *runs.back(); run.record.kind == Operation::Kind::snapshot && run.has_view("after"))
        take_back_git(repository, run.before(), end_of_snapshot_run(run), states, decided);
}

Decided revert_run(Transaction& transaction, const RunInputs& inputs, const Run* back_to)
{
    const auto& repository = transaction.repository;
    Decided decided;
    if (!transaction.run.record.is_in_tree && transaction.run.record.applies.empty()) {
        transaction.commit(decided.files, {});
        return decided;
    }
    const auto& now = survey_for(transaction, inputs);
    auto states = now.repositories;
    take_back_decisions(repository, transaction.all_runs(), states, decided);
    Combined all;
    for (const auto* run : transaction.all_runs())
        all.add(repository, written_by(repository, *run, now));
    for (const auto* run : transaction.all_runs())
        for (const auto& path : run->events().entangled)
            if (const auto* change = find_by_path(all.changes, path);
                change != nullptr && !same(now.side(path), change->before))
                all.entangled.push_back(path);
    auto changes = reversed(std::move(all.changes));
    if (back_to != nullptr) {
        std::erase_if(changes, [&](const Change& change) {
            return same(now.side(change.path()), back_to->as_found().side(change.path()));
        });
        changes = overridden(std::move(changes), way_back_to(*back_to, now));
        if (const auto& then = back_to->as_found().repositories.front();
            states.front().head == then.head && !then.unfinished) {
            states.front().index = then.index;
            states.front().unfinished.conflicts.clear();
        }
    } else if (!all.entangled.empty()) {
        throw Error(fmt::format("the agent went on from lines that you had edited, in {}. Nothing was changed",
                                join_some(all.entangled, 20)),
                    fmt::format("`git sandbox revert --before {}` takes your edits back too",
                                transaction.all_runs().front()->record.id));
    }
    decided.files = merge_into(transaction, now, changes);
    transaction.commit(decided.files, std::move(states));
    return decided;
}

std::map<std::string, std::vector<AgentHistory::Commit>> commits_leaving(const Repository& repository, const Run& run)
{
    const bool is_decision = run.record.is_decision();
    if (is_decision ? !run.has_view("after") : run.record.decisions.empty() && run.record.kind == Operation::Kind::run)
        return {};
    std::vector<GitState> now;
    for (const auto& known : run.before().repositories)
        if (const auto git = repository.git_at(known.prefix))
            now.push_back(GitState::read(*git, known.prefix));
    auto later = now;
    if (Decided unused; is_decision)
        take_back_git(repository, run.before(), run.view("after"), later, unused);
    else
        take_back_decisions(repository, run.parts(), later, unused);

    std::map<std::string, std::vector<AgentHistory::Commit>> leaving;
    for (std::size_t i = 0; i < now.size(); ++i) {
        const auto git = repository.git_at(now[i].prefix).value();
        const auto add = [&](const std::string& name, const ObjectId& from, const ObjectId& to) {
            if (auto commits =
                    from ? list_commits(git, from.hex() + "\n" + (to ? "^" + to.hex() + "\n" : without_known(later[i])))
                         : std::vector<AgentHistory::Commit>{};
                !commits.empty())
                leaving[name + (now[i].prefix.empty() ? "" : " in " + now[i].prefix)] = std::move(commits);
        };
        for (const auto& ref : refs_between(now[i], later[i]))
            if (ref.starts_with("refs/heads/"))
                add(short_name(ref), now[i].ref(ref), later[i].ref(ref));
        if (now[i].head_ref.empty())
            add("HEAD", now[i].head, later[i].head);
    }
    return leaving;
}

Decided revert_paths(Transaction& transaction, const RunInputs& inputs, const Strings& paths)
{
    const auto& run = transaction.run;
    auto changes = reversed(run.changes());
    for (const auto& path : paths)
        if (std::ranges::none_of(changes, [&](const Change& change) { return is_within(change.path(), path); }))
            throw Error(fmt::format("run {} did not change {}", run.record.id, path),
                        fmt::format("`git sandbox show {}` lists what it changed", run.record.id));
    // A deleted folder above a chosen path has to come back with it.
    std::erase_if(changes, [&](const Change& change) {
        return std::ranges::none_of(paths, [&](const auto& path) {
            return is_within(change.path(), path) || (!change.before && is_within(path, change.path()));
        });
    });
    return turn_down(transaction, inputs, changes, paths);
}

Decided turn_down(Transaction& transaction, const RunInputs& inputs, const std::vector<Change>& changes,
                  const Strings& paths, Seen seen)
{
    const auto& run = transaction.run;
    Decided decided;
    std::vector<GitState> states;
    if (run.record.is_in_tree) {
        const auto& now = survey_for(transaction, inputs);
        auto written =
            within_what_was_applied(transaction.repository, run.record, hold_again(transaction, inputs, changes, seen));
        for (const auto& real : written_beside_views(transaction.repository, run))
            if (const auto* change = find_by_path(changes, real.path());
                change != nullptr && same(change->after, run.before().side(real.path())))
                written = overridden(std::move(written), {real.reversed()});
        decided.files = merge_into(transaction, now, written, {paths});
        states = now.repositories;
        const auto& start = run.before().repositories.front();
        if (const auto& end = run.view("after").repositories.front();
            run.record.kind != Operation::Kind::run && start.head == end.head)
            take_back_index(start, end, states.front(), paths);
    }
    commit_with_result(transaction, changes, decided, std::move(states));
    return decided;
}

Operation decision_to_undo(Journal& journal)
{
    std::vector<Operation> decisions;
    for (const auto& [number, operation] : journal.operations())
        if (operation.is_decision() && operation.worktree == journal.worktree())
            decisions.push_back(operation);
    decisions = in_effect(decisions);
    std::erase_if(decisions, [](const Operation& decision) { return decision.kind == Operation::Kind::undo; });
    if (decisions.empty())
        throw Error("there is no decision to undo in this work tree", "to undo a run, use `git sandbox revert`");
    if (decisions.back().effect.is_migrated)
        throw Error(
            fmt::format("the latest decision, on run {}, was made by an earlier git-sandbox", decisions.back().run),
            "`git sandbox revert` takes a run back, or a revert, by its number");
    return decisions.back();
}

Decided undo_decision(Transaction& transaction, const RunInputs& inputs, const Operation& decision)
{
    const auto current = in_effect(transaction.journal.family_of(decision));
    if (std::ranges::find(current, decision.number, &Operation::number) == current.end())
        throw Error("another command has just undone that decision");
    transaction.operation.effect.undoes = decision.number;
    transaction.operation.effect.also = decision.effect.also;
    if (decision.is_live_rewind())
        return undo_live_rewind(transaction, inputs, decision);
    const auto own = folder_of(transaction.repository, decision);
    Decided decided;
    std::vector<GitState> states;
    if (own.has_view("after")) {
        const auto& now = decision.id != 0
                              ? transaction.survey(inputs, &own.view("after"),
                                                   transaction.run.record.has_copy() ? NewFolders::stay_closed
                                                                                     : NewFolders::are_entered)
                              : transaction.read_git();
        states = now.repositories;
        take_back_git(transaction.repository, own.before(), own.view("after"), states, decided);
        decided.files = merge_into(transaction, now, reversed(own.changes()));
    }
    if (!decided.refs_stayed.empty() && transaction.operation.kind == Operation::Kind::undo)
        throw Error(
            fmt::format("cannot undo that: {} has been pushed, built upon or checked out since. Nothing was changed",
                        join_some(decided.refs_stayed)),
            fmt::format("`git sandbox revert {}` takes the run's files back, and leaves such a branch as it is",
                        decision.run));
    transaction.commit(decided.files, std::move(states));
    return decided;
}

Strings committed_meanwhile(const Repository& repository, const Run& run, const Strings& paths)
{
    // Only where the agent had the work tree itself do a run's changes include the user's.
    if (run.record.kind != Operation::Kind::run || run.record.is_isolated || run.record.has_copy())
        return {};
    Strings committed;
    for (const auto& end : run.view("after").repositories) {
        const auto& start = run.before().repository(end.prefix)->head;
        const auto git = start != end.head ? repository.git_at(end.prefix) : std::nullopt;
        for (const auto& path : git ? git->paths_between(start, end.head) : Strings{})
            committed.push_back(join_path(end.prefix, path));
    }
    const auto changes = committed.empty() ? std::vector<Change>{} : run.changes();
    std::erase_if(committed, [&](const std::string& path) {
        return find_by_path(changes, path) == nullptr || !(paths.empty() || is_within_any(path, paths));
    });
    return committed;
}

} // namespace git_sandbox
