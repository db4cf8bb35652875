#include "git_sandbox/decide/keep.hpp"

#include "git_sandbox/journal/ledger.hpp"
#include "git_sandbox/journal/timeline.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/review/user_work.hpp"
#include "git_sandbox/tree/combine.hpp"
#include "held.hpp"
#include "resolve.hpp"

namespace git_sandbox {

namespace {

/// So that `git status` and `git mergetool` know of them. What must not enter the objects has only its markers.
void stage_conflicts(const std::vector<Conflict>& conflicts, GitState& top)
{
    std::vector<IndexEntry> unstaged;
    for (const auto& [path, sides] : conflicts) {
        if (std::ranges::any_of(sides,
                                [](const Side& side) { return side && side->storage != Entry::Storage::repository; }))
            continue;
        unstaged.push_back({.path = path});
        for (std::uint32_t stage = 1; const auto& side : sides) {
            if (side)
                top.unfinished.conflicts[path].push_back({path, side->id, side->git_mode(), stage});
            ++stage;
        }
    }
    top.index.set(std::move(unstaged));
}

/// The tree may have some of its steps already; or where it includes another run's changes, those.
std::vector<Change> changes_to_apply(Transaction& transaction, const View& result)
{
    const auto& record = transaction.run.record;
    const auto parent = transaction.journal.find(record.origin.includes ? record.origin.from : 0);
    if (record.applied_step > 0)
        return changes_between(Timeline(transaction.run).view_at(transaction.repository, record.applied_step), result);
    auto changes = changes_between(transaction.run.before(), result);
    if (!parent || !parent->record.is_in_tree || parent->record.is_rejected)
        return changes;
    Combined rest{reversed(parent->changes())};
    rest.add(transaction.repository, changes);
    return rest.changes;
}

MergeOptions marking(const Run& run, OnConflict on_conflict)
{
    return {.marker_name = on_conflict == OnConflict::mark ? "run " + run.name() : ""};
}

Decided apply_to_tree(Transaction& transaction, const RunInputs& inputs, const std::vector<Change>& changes,
                      OnConflict on_conflict)
{
    const auto& now = survey_for(transaction, inputs);
    Decided decided;
    decided.files = merge_into(transaction, now, changes, marking(transaction.run, on_conflict));
    auto states = now.repositories;
    stage_conflicts(decided.files.marked, states.front());
    transaction.commit(decided.files, std::move(states));
    return decided;
}

/// Only files: the agent's commits are imported when it ends.
Decided apply_latest_step(Transaction& transaction, const RunInputs& inputs, OnConflict on_conflict)
{
    const auto& run = transaction.run;
    const Timeline timeline(run);
    timeline.require(0);
    auto& operation = transaction.operation;
    operation.effect.from_step = run.record.applied_step;
    operation.effect.to_step = timeline.count();
    if (operation.effect.from_step == operation.effect.to_step)
        throw Error(fmt::format("step {} is the latest, and has been applied already",
                                timeline.name(operation.effect.to_step)));
    return apply_to_tree(
        transaction, inputs,
        changes_to_apply(transaction, timeline.view_at(transaction.repository, operation.effect.to_step)), on_conflict);
}

/// Only the versions that the user has seen.
Decided apply_held_files(Transaction& transaction, const RunInputs& inputs, const std::vector<Change>& seen,
                         OnConflict on_conflict)
{
    const auto& run = transaction.run;
    const auto no_exchange = Timeline(run).lock();
    if (run.has_view("after"))
        throw Error(fmt::format("run {} has just ended", run.record.id), "run the command again");
    auto decided = apply_to_tree(transaction, inputs, seen, on_conflict);
    auto ledger = Ledger::of(run);
    for (const auto& change : seen)
        if (auto& touched = ledger.paths.at(change.path()); !has(decided.files.left_alone, change.path()))
            touched = {touched.agents, touched.in_copy, change.after, Hold::none, touched.is_entangled};
    ledger.save(run);
    return decided;
}

} // namespace

Decided apply_live_run(Transaction& transaction, const RunInputs& inputs, const std::vector<Change>& held,
                       OnConflict on_conflict)
{
    return transaction.run.record.is_isolated ? apply_latest_step(transaction, inputs, on_conflict)
                                              : apply_held_files(transaction, inputs, held, on_conflict);
}

Histories histories_of(const Transaction& transaction, Mine mine)
{
    const auto& run = transaction.run;
    if (auto adopted = run.adopted())
        return std::move(*adopted);
    if (run.record.adopts)
        mine = run.record.with_user_work ? Mine::leave_in : Mine::take_out;
    Histories histories{.is_new = !run.record.adopts};
    for (const auto& history : run.events().histories) {
        const auto git = history.problem.empty() ? transaction.repository.git_at(history.prefix) : std::nullopt;
        if (!git)
            continue;
        const UserWork work(transaction.repository, *git, run.users_own(), history);
        const auto add = [&](Strings& list, const Strings& paths) {
            for (const auto& path : paths)
                list.push_back(join_path(history.prefix, path));
        };
        const bool takes_out = mine != Mine::leave_in && work.inseparable.empty();
        add(takes_out ? histories.taken_out : histories.left_in, work.paths);
        if (mine == Mine::take_out)
            add(histories.inseparable, work.inseparable);
        histories.all.push_back(takes_out ? work.taken_out() : history);
    }
    return histories;
}

const View& begin_keeping(Transaction& transaction, const RunInputs& inputs, const std::vector<Change>& edits,
                          Decided& decided, OnConflict on_conflict)
{
    const auto& run = transaction.run;
    if (run.record.is_in_tree && edits.empty() && !has_any_to_bring_out(transaction))
        return transaction.read_git();
    const auto& now = survey_for(transaction, inputs);
    const auto result = with_changes(run.result(), edits);
    auto wanted = changes_to_bring_out(transaction, now);
    if (run.record.is_in_tree) {
        Combined all{std::move(wanted)};
        // A file that the user has edited in the same lines as a hook stays theirs.
        const auto theirs = merge_changes(transaction.repository, edits, now, {}).conflicts;
        auto taken = edits;
        std::erase_if(taken, [&](const Change& edit) {
            return has(theirs, edit.path()) && find_by_path(all.changes, edit.path()) == nullptr;
        });
        all.add(transaction.repository, taken);
        wanted = std::move(all.changes);
    } else {
        wanted = overridden(std::move(wanted), changes_to_apply(transaction, result));
    }
    decided.files = merge_into(transaction, now, wanted, marking(run, on_conflict));
    if (!edits.empty()) {
        transaction.operation.effect.has_result = true;
        result.save(transaction.folder() / "result.snapshot");
        // It stays the review that the user saw, with its test.
        auto review = review_of(transaction.repository, inputs, run, transaction.user);
        for (auto& file : review.files)
            if (const auto* edit = find_by_path(edits, file.path); edit != nullptr && edit->after)
                file.id = edit->after->id.hex();
        save_json(transaction.folder() / "review.json", review);
    }
    return now;
}

void adopt_histories(Transaction& transaction, const Histories& histories, AdoptHead top, std::vector<GitState>& states,
                     Decided& decided)
{
    const auto& run = transaction.run;
    if (histories.is_new)
        save_json(transaction.folder() / "histories.json", histories);
    if (run.record.adopts)
        return;
    transaction.operation.effect.adopts = true;
    transaction.operation.effect.with_user_work = !histories.left_in.empty();
    decided.taken_out = histories.taken_out;
    for (const auto& history : histories.all)
        if (const auto state = std::ranges::find(states, history.prefix, &GitState::prefix); state != states.end())
            decided.adoptions[history.prefix] = adopt_history(transaction.repository.git_at(history.prefix).value(),
                                                              *run.before().repository(history.prefix), history,
                                                              history.prefix.empty() ? top : AdoptHead::follow,
                                                              fmt::format("sandbox/{}/", run.record.id), *state);
}

void advance_indexes(const Repository& repository, const View& now, std::vector<GitState>& states)
{
    for (auto& state : states)
        if (const auto& earlier = *now.repository(state.prefix); earlier.head != state.head || earlier.unfinished)
            advance_index(repository.git_at(state.prefix).value(), earlier, state);
}

Histories plan_keep(const Transaction& transaction, Mine mine)
{
    const auto& record = transaction.run.record;
    if (transaction.operation.effect.is_live)
        throw Error(fmt::format("run {} is still live", record.id));
    if (record.is_rejected && record.is_in_tree)
        throw Error(fmt::format("run {} was reverted", record.id),
                    "`git sandbox undo` takes the latest decision back, and `git sandbox list` shows the reverts");
    require_not_left_halfway(transaction.run);
    const auto histories = record.adopts ? Histories{} : histories_of(transaction, mine);
    return histories.inseparable.empty() ? histories : Histories{.inseparable = histories.inseparable};
}

Judged judge_keep(const Transaction& transaction, const RunInputs& inputs, const Histories& histories,
                  const HookRunner& run_hooks)
{
    std::vector<BranchUpdate> updates;
    add_agents_branch_updates(transaction.repository, histories, false, updates);
    return judge(transaction, inputs, updates, run_hooks);
}

Decided keep_run(Transaction& transaction, const RunInputs& inputs, Histories histories, Judged judged,
                 OnConflict on_conflict)
{
    const auto& record = transaction.run.record;
    Decided decided{.inseparable = histories.inseparable};
    if (record.is_in_tree && histories.all.empty() && !has_any_to_bring_out(transaction) &&
        !transaction.run.before().repositories.front().unfinished) {
        if (record.state != RunState::kept && record.state != RunState::applied && record.state != RunState::committed)
            transaction.commit(decided.files, {});
        return decided;
    }
    amend_and_sign(transaction.repository, judged, histories, decided);
    const auto& now = begin_keeping(transaction, inputs, judged.to_result, decided, on_conflict);
    auto states = now.repositories;
    // What is in conflict is for the user to commit.
    if (decided.inseparable.empty())
        adopt_histories(transaction, histories, decided.files.marked.empty() ? AdoptHead::follow : AdoptHead::absorb,
                        states, decided);
    advance_indexes(transaction.repository, now, states);
    stage_resolved(transaction.repository, transaction.run, states.front());
    if (!decided.files.marked.empty())
        decided.signed_commits = 0;
    stage_conflicts(decided.files.marked, states.front());
    decided.unfinished = states.front().unfinished;
    transaction.commit(decided.files, std::move(states));
    return decided;
}

} // namespace git_sandbox
