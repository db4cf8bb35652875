#include "git_sandbox/decide/revert.hpp"

#include "git_sandbox/base/by_path.hpp"
#include "git_sandbox/git/state_change.hpp"
#include "git_sandbox/git/take_back.hpp"
#include "git_sandbox/review/review.hpp"

namespace git_sandbox {

namespace {

/// A decision has views of its own, as a run has.
Run folder_of(const Transaction& transaction, const Operation& decision)
{
    return {transaction.repository.sandbox_folder(), derive_record(decision, {decision})};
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
             take_back(*from, *to, now, pinned_refs(repository.git_at(now.prefix).value(), *from, *to, now)))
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

/// An isolated run answers only for what applying it wrote. The tree may have had the rest already.
std::vector<Change> within_what_was_applied(const Transaction& transaction, const std::vector<Change>& way_back)
{
    const auto& record = transaction.run.record;
    const auto apply = std::ranges::find_if(
        record.decisions, [](const Operation& decision) { return decision.kind != Operation::Kind::restore; });
    if (!record.is_isolated || apply == record.decisions.end() || apply->is_migrated)
        return way_back;
    const auto written = folder_of(transaction, *apply).changes();
    std::vector<Change> kept;
    for (const auto& change : way_back)
        if (const auto* step = find_by_path(written, change.path()))
            kept.push_back({change.before, change.after ? change.after : step->before});
    return kept;
}

/// With the run's own snapshot as the base, a dependency folder that it made is seen into, and can be removed.
const View& survey_for(Transaction& transaction, const RunInputs& inputs)
{
    return transaction.survey(inputs, transaction.run.record.is_isolated ? nullptr : &transaction.run.view("after"));
}

} // namespace

Decided revert_run(Transaction& transaction, const RunInputs& inputs)
{
    const auto& run = transaction.run;
    Decided decided;
    if (!run.record.is_in_tree) {
        transaction.commit(decided.files, {});
        return decided;
    }
    const auto& now = survey_for(transaction, inputs);
    auto states = now.repositories;
    auto changes = run.changes();
    for (auto decision = run.record.decisions.rbegin(); decision != run.record.decisions.rend(); ++decision) {
        const auto own = folder_of(transaction, *decision);
        if (decision->kind == Operation::Kind::restore)
            changes = changes_between(run.before(), with_changes(with_changes(run.before(), changes), own.changes()));
        else if (own.has_view("after"))
            take_back_git(transaction.repository, own.before(), own.view("after"), states, decided);
    }
    if (run.record.kind == Operation::Kind::snapshot)
        take_back_git(transaction.repository, run.before(), end_of_snapshot_run(run), states, decided);
    decided.files = merge_into(transaction, now, within_what_was_applied(transaction, reversed(std::move(changes))));
    transaction.commit(decided.files, std::move(states));
    return decided;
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
                  const Strings& paths)
{
    const auto& run = transaction.run;
    Decided decided;
    std::vector<GitState> states;
    if (run.record.is_in_tree) {
        const auto& now = survey_for(transaction, inputs);
        decided.files = merge_into(transaction, now, within_what_was_applied(transaction, changes), paths);
        states = now.repositories;
        const auto& start = run.before().repositories.front();
        if (const auto& end = run.view("after").repositories.front();
            run.record.kind != Operation::Kind::run && start.head == end.head)
            take_back_index(start, end, states.front(), paths);
    }
    const auto result = with_changes(run.result(), changes);
    transaction.operation.files_left = content_changes(changes_between(run.before(), result), true).size();
    result.save(transaction.folder() / "result.snapshot");
    transaction.commit(decided.files, std::move(states));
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
    if (decisions.back().is_migrated)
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
    transaction.operation.undoes = decision.number;
    const auto own = folder_of(transaction, decision);
    Decided decided;
    std::vector<GitState> states;
    if (own.has_view("after")) {
        if (decision.kind != Operation::Kind::branch)
            require_no_live_run(transaction.journal);
        const auto& now = decision.id != 0 ? transaction.survey(inputs, &own.view("after")) : transaction.read_git();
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
    if (run.record.kind != Operation::Kind::run || run.record.is_isolated)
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
