#include "git_sandbox/decide/keep.hpp"

#include "git_sandbox/review/user_work.hpp"
#include "resolve.hpp"

namespace git_sandbox {

Histories Histories::of(Transaction& transaction, Mine mine)
{
    const auto& run = transaction.run;
    if (run.record.adopts)
        mine = run.record.with_user_work ? Mine::leave_in : Mine::take_out;
    Histories histories;
    for (const auto& history : run.events().histories) {
        const auto git = history.problem.empty() ? transaction.repository.git_at(history.prefix) : std::nullopt;
        if (!git)
            continue;
        const UserWork work(transaction.repository, *git, run.before(), history);
        const auto add = [&](Strings& list, const Strings& paths) {
            for (const auto& path : paths)
                list.push_back(join_path(history.prefix, path));
        };
        if (mine == Mine::ask && !work.paths.empty() && work.inseparable.empty())
            mine = transaction.user.declines(
                       fmt::format("The agent's commits hold your own uncommitted work in {}. Take it out of them?",
                                   join_some(work.paths)))
                       ? Mine::leave_in
                       : Mine::take_out;
        const bool takes_out = mine != Mine::leave_in && work.inseparable.empty();
        add(takes_out ? histories.taken_out : histories.left_in, work.paths);
        if (mine != Mine::leave_in)
            add(histories.inseparable, work.inseparable);
        histories.all.push_back(takes_out ? work.taken_out() : history);
    }
    return histories;
}

const View& begin_keeping(Transaction& transaction, const RunInputs& inputs, Decided& decided)
{
    if (transaction.run.record.is_in_tree)
        return transaction.read_git();
    const auto& now = transaction.survey(inputs, nullptr);
    decided.files = merge_into(transaction, now, transaction.run.changes());
    return now;
}

void adopt_histories(Transaction& transaction, const Histories& histories, AdoptHead top, std::vector<GitState>& states,
                     Decided& decided)
{
    const auto& run = transaction.run;
    if (run.record.adopts)
        return;
    transaction.operation.adopts = true;
    transaction.operation.with_user_work = !histories.left_in.empty();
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

Decided keep_run(Transaction& transaction, const RunInputs& inputs)
{
    const auto& record = transaction.run.record;
    if (record.is_rejected && record.is_in_tree)
        throw Error(fmt::format("run {} was reverted", record.id),
                    "`git sandbox undo` takes the latest decision back, and `git sandbox list` shows the reverts");
    require_no_live_run(transaction.journal);
    require_not_left_halfway(transaction.run);
    Decided decided;
    auto histories = record.adopts ? Histories{} : Histories::of(transaction, Histories::Mine::ask);
    if (!histories.inseparable.empty() &&
        !transaction.user.confirms(fmt::format(
            "The agent's commits hold your own uncommitted work, which cannot be taken out of {}. Put them on the branch anyway?",
            join_some(histories.inseparable))))
        decided.inseparable = std::exchange(histories, {}).inseparable;
    if (record.is_in_tree && histories.all.empty() && !transaction.run.before().repositories.front().unfinished) {
        if (record.state != RunState::kept && record.state != RunState::applied && record.state != RunState::committed)
            transaction.commit(decided.files, {});
        return decided;
    }
    const auto& now = begin_keeping(transaction, inputs, decided);
    auto states = now.repositories;
    if (decided.inseparable.empty())
        adopt_histories(transaction, histories, AdoptHead::follow, states, decided);
    advance_indexes(transaction.repository, now, states);
    stage_resolved(transaction.repository, transaction.run, states.front());
    decided.unfinished = states.front().unfinished;
    transaction.commit(decided.files, std::move(states));
    return decided;
}

} // namespace git_sandbox
