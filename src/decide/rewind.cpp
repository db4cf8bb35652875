#include "git_sandbox/decide/rewind.hpp"

#include "git_sandbox/decide/revert.hpp"
#include "git_sandbox/journal/timeline.hpp"
#include "held.hpp"

namespace git_sandbox {
namespace {

/// The run's events, with the agent's refs as they were at the step.
RunEvents events_at(const Repository& repository, const Run& run, const Step& step)
{
    auto events = Run(repository.sandbox_folder(), derive_record(run.record, {run.record})).events();
    std::vector<AgentHistory> histories;
    for (const auto& at_end : events.histories) {
        const auto& start = *run.before().repository(at_end.prefix);
        const auto git = at_end.problem.empty() ? repository.git_at(at_end.prefix) : std::nullopt;
        const auto found = std::ranges::find(step.histories, at_end.prefix, &AgentHistory::prefix);
        auto then = found != step.histories.end()
                        ? *found
                        : AgentHistory{at_end.prefix, start.head_ref, start.head ? start.head.hex() : ""};
        // The agent's worktrees are in no step, and stay as they ended.
        for (const auto& worktree : events.worktrees)
            if (const auto tip = at_end.refs.find(worktree.branch()); tip != at_end.refs.end())
                then.refs[tip->first] = tip->second;
        then = git ? history_as_at(*git, start, then) : at_end;
        if (!git || !then.leaves_as_it_was(start))
            histories.push_back(std::move(then));
    }
    events.histories = std::move(histories);
    return events;
}

} // namespace

Decided rewind_run(Transaction& transaction, const RunInputs& inputs, unsigned step)
{
    const auto& run = transaction.run;
    const Timeline timeline(run);
    timeline.require(step);
    if (run.record.is_rejected)
        throw Error(fmt::format("run {} was reverted", run.record.id),
                    "`git sandbox undo` takes the latest decision back");

    transaction.operation.effect.to_step = step;
    const auto changes =
        step_changes(changes_between(run.result(), timeline.view_at(transaction.repository, step)), run.setup().masked);
    Decided decided;
    std::vector<GitState> states;
    if (run.record.is_in_tree) {
        const auto& now = survey_for(transaction, inputs);
        states = now.repositories;
        take_back_decisions(transaction.repository, {&run}, states, decided);
        if (!decided.refs_stayed.empty())
            throw Error(
                fmt::format(
                    "cannot go back: the commit of run {} on {} has been pushed or built upon, or holds another run too. Nothing was changed",
                    run.record.id, join_some(decided.refs_stayed)),
                fmt::format("`git sandbox diff {}..{} | git apply -R` takes the later steps out of the files",
                            timeline.name(step + 1), timeline.name(timeline.count())));
        decided.files = merge_into(transaction, now, hold_again(transaction, inputs, changes, Seen::no));
    }
    save_json(transaction.folder() / "events.json", events_at(transaction.repository, run, timeline.at(step)));
    commit_with_result(transaction, changes, decided, std::move(states));
    return decided;
}

Decided record_live_rewind(Transaction& transaction, unsigned from, unsigned to, const Strings& paths)
{
    transaction.operation.effect.is_live = true;
    transaction.operation.effect.from_step = from;
    transaction.operation.effect.to_step = to;
    Decided decided;
    for (const auto& path : paths)
        decided.files.changes.push_back({std::nullopt, Entry{.path = path}});
    transaction.commit(decided.files, {});
    return decided;
}

Decided undo_live_rewind(Transaction& transaction, const RunInputs& inputs, const Operation& decision)
{
    const auto& run = transaction.run;
    const Timeline timeline(run);
    const auto way_back = changes_between(timeline.view_at(transaction.repository, decision.effect.to_step),
                                          timeline.view_at(transaction.repository, decision.effect.from_step));
    transaction.operation.effect.has_result = true;
    return turn_down(transaction, inputs, merge_into(transaction, run.result(), way_back).changes, {}, Seen::no);
}

} // namespace git_sandbox
