#include "by_prompt.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/journal/timeline.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/tree/commit_tree.hpp"

namespace git_sandbox {
namespace {

/// A prompt that is too long for a subject follows it whole.
std::string message_for(const std::string& prompt, const std::string& otherwise)
{
    constexpr std::size_t longest_subject = 69;
    const auto text = printable(replace_all(trim(prompt), "\r\n", "\n"), Layout::keep_lines);
    const auto [first, rest] = cut(text, "\n");
    if (first.size() > longest_subject)
        return fmt::format("{}\n\n{}\n",
                           shortened(first.substr(0, first.rfind(' ', longest_subject)), longest_subject - 1), text);
    return text.empty() ? otherwise : std::string(trim(fmt::format("{}\n\n{}", first, trim(rest)))) + "\n";
}

/// The paths of which no version but the last may be committed: what the user has turned down, a hook has edited, or
/// the review names for what a step had.
Strings only_as_reviewed(const Repository& repository, const Run& run, const Timeline& timeline)
{
    const auto end =
        timeline.view_at(repository, run.record.rewind ? run.record.rewind->effect.to_step : timeline.count());
    Strings paths;
    for (const auto& change : changes_between(end, run.result()))
        paths.push_back(change.path());
    for (const auto& risk : run.events().risks)
        if (risk.kind != "secret")
            paths.push_back(risk.path);
    return paths;
}

bool may_be_committed(const Change& change, const View& result)
{
    const auto& entry = change.latest();
    return !entry.has(Entry::nested) &&
           (!change.after || (entry.status < Entry::Status::newly_ignored && entry.is_stored() &&
                              (entry.has(Entry::scanned_clean) || entry.kind == Entry::Kind::symlink ||
                               same(change.after, result.side(entry.path)))));
}

} // namespace

void split_by_prompt(const Repository& repository, const Run& run, PlannedCommit& plan)
{
    const Timeline timeline(run);
    timeline.require(0);
    const auto ends = timeline.ends_of_prompts();
    if (std::ranges::all_of(ends, [](const Step& step) { return step.label.prompt.empty(); }))
        throw Error(fmt::format("no step of run {} has a prompt", run.record.id),
                    "prompts are known only for an agent whose login is relayed; leave `--by-prompt` out");
    const auto base = plan.parents.front();
    const auto held_back = only_as_reviewed(repository, run, timeline);
    auto previous = repository.git().resolve(tree_of(base) + "^{tree}");
    std::vector<Change> so_far;
    std::vector<Change> made;
    for (unsigned reached = 0; const auto& end : ends) {
        made = timeline.changes(repository, std::exchange(reached, end.number) + 1, end.number, made);
        auto now = content_changes(made, false);
        // A version that may not be committed leaves the one before it in place.
        const auto hold_back = [&](const std::function<bool(const Change&)>& must_wait) {
            std::vector<Change> allowed;
            for (const auto& change : now)
                if (const auto* version = must_wait(change) ? find_by_path(so_far, change.path()) : &change)
                    allowed.push_back(*version);
            now = std::move(allowed);
            return build_commit_tree(repository, base, now, {});
        };
        auto tree = hold_back([&](const Change& change) {
            return has(held_back, change.path()) || has(plan.left_out, change.path()) ||
                   !may_be_committed(change, run.result());
        });
        if (const auto mixed = tree.inseparable; !mixed.empty())
            tree = hold_back([&](const Change& change) { return has(mixed, change.path()); });
        so_far = std::move(now);
        const auto whole = &end == &ends.back() ? plan.tree : tree.tree;
        if (std::exchange(previous, whole) != whole)
            plan.earlier.push_back({whole, message_for(end.label.prompt, plan.message)});
    }
    plan.message = plan.earlier.back().message;
    plan.earlier.pop_back();
}

} // namespace git_sandbox
