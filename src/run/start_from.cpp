#include "start_from.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "loans.hpp"
#include "result_copy.hpp"

namespace git_sandbox {

namespace {

/// The result with the HEAD and the refs that go with it. That of an applied run is the tree that applying it left.
View start_after(const Repository& repository, const Run& parent)
{
    const auto& record = parent.record;
    auto view = parent.result();
    if (!record.is_in_tree || record.is_rejected) {
        view.repositories = parent.before().repositories;
        return view;
    }
    for (const auto& decision : record.decisions) {
        const Run own(repository.sandbox_folder(), {decision});
        if (!own.has_view("after"))
            continue;
        view.repositories = own.view("after").repositories;
        // Only what git does not ignore and no scan has marked, since the other files have no masks here.
        auto landed =
            record.is_isolated && decision.id != 0 ? changes_between(view, own.view("after")) : std::vector<Change>{};
        std::erase_if(landed, [](const Change& change) {
            const auto& entry = change.latest();
            return entry.is_ignored() || entry.has(Entry::secret) || (entry.has_content() && !entry.is_stored());
        });
        view = with_changes(std::move(view), landed);
    }
    return view;
}

/// The agent goes on where it left off, with the commits that no branch of the user's may have.
void add_agents_commits(const Run& parent, std::vector<GitState>& states)
{
    for (const auto& history : parent.record.adopts ? std::vector<AgentHistory>{} : parent.events().histories) {
        const auto state = std::ranges::find(states, history.prefix, &GitState::prefix);
        if (state == states.end() || !history.problem.empty())
            continue;
        for (const auto& [name, id] : history.refs)
            state->refs[name] = ObjectId::from_hex(id);
        state->head_ref = history.head_ref;
        state->head = ObjectId::from_hex(history.head);
        if (!state->head_ref.empty())
            state->set_ref(state->head_ref, state->head);
    }
}

} // namespace

std::pair<View, Screened> screen_result(const Repository& repository, const Backend& backend, const Run& parent,
                                        User& user)
{
    if (parent.record.kind != Operation::Kind::run || parent.before().repositories.front().unfinished)
        throw Error(fmt::format("no run can start from {}: it is no agent's run, or it began in a merge or rebase",
                                parent.record.id));
    auto [view, masks, installs] = ShownResult::of(parent, start_after(repository, parent), backend.settings);
    Screened screened;
    screened.screening.masks = std::move(masks);
    screened.screening.loans = find_loans(repository, backend.settings, parent.setup().masked);
    screened.tools = tools_of(repository, backend, parent, user);
    for (const auto& mask : screened.screening.masks)
        screened.screening.places.push_back(fmt::format("`{}`", printable(mask.first)));
    user.tell("tree", fmt::format("the result of run {}", parent.record.id));
    return {std::move(view), std::move(screened)};
}

TreeMounts isolate_result(const Repository& repository, const RunInputs& inputs, const Backend& backend,
                          const Run& parent, Run& run, MountOptions options, User& user)
{
    user.working_on("copying the result");
    auto [view, masks, installs] = ShownResult::of(parent, start_after(repository, parent), backend.settings);
    auto before = copy_without_masked(repository, view, masks, run.copy_folder(), Spare::take);
    add_agents_commits(parent, view.repositories);
    options.owners = {std::to_string(run.record.id), installs};
    options.resets_index = true;
    auto mounts = TreeMounts::plan(repository, backend, view, masks, options);
    if (run.record.includes) {
        auto way_back = reversed(parent.changes());
        const auto masked = parent.setup().masked;
        std::erase_if(way_back, [&](const Change& change) {
            return change.latest().status == Entry::Status::generated || has(masked, change.path()) ||
                   (change.before && before.find(change.path()) == nullptr);
        });
        before = with_changes(std::move(before), way_back);
    }
    keep_as_first_snapshot(repository, inputs, run, std::move(before));
    return mounts;
}

} // namespace git_sandbox
