#include "rebase.hpp"

#include "git_sandbox/git/rewrite.hpp"
#include "git_sandbox/tree/commit_tree.hpp"

namespace git_sandbox {

void rebase_plan(const Repository& repository, const Run& run, const GitState& now, PlannedCommit& plan)
{
    const auto& git = repository.git();
    auto& history = plan.histories.all.front();
    const auto old_tip = ObjectId::from_hex(history.head);
    const auto replay = [&](const ObjectId& base, const ObjectId& onto, const ObjectId& changed) {
        const auto [tree, conflicts] = merge_trees(repository, base, onto, changed);
        if (!conflicts.empty())
            throw Error(fmt::format("run {} conflicts with what has been committed since, in {}. Nothing was changed",
                                    run.record.id, join_some(conflicts, 10)),
                        run.record.is_in_tree
                            ? "commit it with `--squash`, or to a branch with `--branch NAME`"
                            : fmt::format("`git sandbox apply {} --3way` leaves conflict markers for you to resolve",
                                          run.record.id));
        return tree;
    };
    const auto line = commits_leading_to(git, history, old_tip);
    // Another branch that starts in the middle of the line keeps the old commits.
    AgentHistory replayed{.head = history.head, .refs = history.refs, .commits = history.commits};
    std::erase_if(replayed.commits, [&](const auto& commit) { return !has(line, commit.id); });
    auto tip = now.head;
    rewrite_history(git, replayed, [&](Rewritable commit) {
        if (commit.old_parents.size() > 1)
            throw Error("the agent's commits hold a merge, which cannot be replayed",
                        "leave `--rebase` out, or use `--squash`");
        if (git.is_ancestor(commit.id, now.head))
            return tip;
        const auto base = commit.old_parents.empty() ? ObjectId{} : commit.old_parents.front();
        const auto tree = replay(base, tip, commit.id);
        commit.parents = tip ? std::vector{tip} : std::vector<ObjectId>{};
        if (!git.paths_between(tip, tree).empty() || git.paths_between(base, commit.id).empty())
            tip = commit.with_tree(git, tree);
        return tip;
    });
    std::erase_if(replayed.commits, [&](const auto& commit) { return commit.id == now.head.hex(); });
    replayed.refs.erase(history.head_ref);
    std::erase_if(history.commits, [&](const auto& commit) {
        return has(line, commit.id) && std::ranges::none_of(replayed.refs, [&](const auto& ref) {
                   return git.is_ancestor(ObjectId::from_hex(commit.id), git.resolve(ref.second + "^{commit}"));
               });
    });
    history.commits.insert(history.commits.begin(), replayed.commits.begin(), replayed.commits.end());
    history.refs = replayed.refs;
    history.head_ref = now.head_ref;
    history.head = tip.hex();

    plan.histories.is_new = true;
    plan.tree = replay(old_tip, tip, plan.tree);
    plan.parents = {tip};
    plan.adoption = AdoptHead::absorb;
    plan.keeps_commits = tip != now.head;
    plan.rebased_from = old_tip;
}

} // namespace git_sandbox
