#include "git_sandbox/journal/run.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/journal/ledger.hpp"
#include "git_sandbox/tree/combine.hpp"

namespace git_sandbox {

Run Run::spanning(const Repository& repository, std::vector<Run> runs)
{
    if (runs.size() == 1)
        return std::move(runs.front());
    Combined all;
    for (const auto& member : runs)
        all.add(repository, member.changes());
    Run range(runs.back().top_, runs.back().record);
    range.members = std::move(runs);
    range.entangled = all.entangled;
    const auto& last = range.members.back();
    range.hold("before", with_changes(last.before(), reversed(all.changes)));
    range.views_[range.result_file()] = with_changes(last.result(), all.changes);
    range.record.changed_files = static_cast<std::size_t>(
        std::ranges::count_if(all.changes, [](const Change& change) { return change.of_content().has_value(); }));
    return range;
}

View Run::load_view(const fs::path& file) const
{
    try {
        auto view = View::load(file);
        for (const auto& held : views_)
            if (!view.repositories.empty() && !held.second.repositories.empty())
                view.repositories.front().index.share_with(held.second.repositories.front().index);
        return view;
    } catch (const Error& failure) {
        throw Error(
            failure.what(),
            fmt::format("its snapshots are refs too: `git diff --binary {} {} | git apply` takes back what it did to "
                        "the files that git does not ignore",
                        ref("after"), ref("before")));
    }
}

std::string Run::name() const
{
    return (members.empty() ? "" : fmt::format("{}..", members.front().record.id)) + std::to_string(record.id);
}

std::vector<const Run*> Run::parts() const
{
    std::vector<const Run*> runs;
    runs.reserve(members.size() + 1);
    for (const auto& member : members)
        runs.push_back(&member);
    if (runs.empty())
        runs.push_back(this);
    return runs;
}

std::vector<unsigned> Run::earlier_ids() const
{
    std::vector<unsigned> ids;
    for (const auto& member : members)
        if (member.record.id != record.id)
            ids.push_back(member.record.id);
    return ids;
}

RunEvents Run::events_of_all() const
{
    RunEvents all{.usage = events().usage};
    TrafficLog traffic;
    for (const auto* part : parts()) {
        const auto own = part->events();
        append(all.notes, own.notes);
        append(all.fetched, own.fetched);
        append(all.histories, own.histories);
        append(all.entangled, own.entangled);
        append(all.built, own.built);
        for (const auto& worktree : own.worktrees) {
            std::erase_if(all.worktrees, [&](const AgentWorktree& earlier) { return earlier.path == worktree.path; });
            all.worktrees.push_back(worktree);
        }
        for (const auto& host : own.network)
            traffic.add(host);
    }
    all.network = members.empty() ? events().network : traffic.summary();
    return all;
}

std::vector<HeldFile> Run::held() const
{
    std::vector<HeldFile> all;
    for (const auto* part : parts())
        if (const auto& own = part->record; own.is_in_tree && !own.held_folder.empty())
            append(all, own.state == RunState::live ? Ledger::of(*part).held() : load_held(top_ / own.held_folder));
    return all;
}

std::vector<Change> Run::held_changes() const
{
    std::vector<Change> all;
    for (const auto& file : held())
        if (auto wanted = result().side(file.path); !same(file.in_tree, wanted))
            all.push_back({file.in_tree, std::move(wanted)});
    return all;
}

std::vector<Change> Run::changes_in_tree() const
{
    const auto waiting = held_changes();
    auto all = waiting.empty() ? changes() : changes_between(before(), with_changes(result(), reversed(waiting)));
    std::erase_if(all, [](const Change& change) { return change.latest().has(Entry::masked); });
    return all;
}

Tokens Run::tokens() const
{
    Tokens all;
    for (const auto* part : parts())
        all = all + part->progress().label.spent;
    return all;
}

std::optional<Histories> Run::adopted() const
{
    for (auto decision = record.decisions.rbegin(); decision != record.decisions.rend(); ++decision)
        if (const auto file = top_ / decision->folder() / "histories.json";
            decision->run == record.id && fs::exists(file))
            return load<Histories>(file);
    return std::nullopt;
}

fs::path Run::review_file() const
{
    std::string results;
    for (const auto& member : members)
        results += member.record.result_folder + "\n";
    return top_ / record.result_folder / (members.empty() ? "review.json" : "review-" + short_hash(results) + ".json");
}

} // namespace git_sandbox
