#include "git_sandbox/journal/ledger.hpp"
#include "git_sandbox/journal/timeline.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/review/worktrees.hpp"
#include "git_sandbox/tree/checkout.hpp"

namespace git_sandbox {
namespace {

/// Gives each new side the content that it has now. A file may be gone again, or be as it was.
void read_contents(const Repository& repository, const Checkout::Place& place, std::vector<Change>& changes)
{
    const auto root = open_file(place.root, O_RDONLY | O_DIRECTORY);
    for (auto& [before, after] : changes) {
        if (!after || after->is_stored() || after->identity.size > large_file_size)
            continue;
        const auto path = join_path(place.folder, after->path);
        std::optional<std::string> content;
        if (after->kind == Entry::Kind::symlink)
            content = read_link_beneath(root.get(), path);
        else if (const auto file = open_regular_beneath(root.get(), path))
            content = read_all(file.get());
        after = content ? Side(repository.with_content(*after, *content)) : std::nullopt;
    }
    std::erase_if(changes, [](const Change& change) { return same(change.before, change.after); });
}

} // namespace

std::vector<Change> live_changes(const Repository& repository, const RunInputs& inputs, const Run& run,
                                 bool with_ignored)
{
    if (!run.has_view("before"))
        return {};
    const auto no_exchange = Timeline(run).lock();
    const auto setup = run.setup();
    const auto& top = run.before().repositories.front();
    auto all = changes_with_masks(Ledger::of(run).changes_from(run.before()), with_ignored);
    for (const auto& worktree : read_worktrees(private_git_dir(run.folder(), 0))) {
        const auto place = place_of(repository, run, worktree);
        if (!place)
            continue;
        // The agent's own commits are imported only when it ends.
        const auto started = std::ranges::find(setup.worktrees, worktree.path, &AgentWorktree::path);
        auto base = worktree.head.empty() ? ObjectId{} : repository.git().resolve(worktree.head + "^{commit}");
        if (!base)
            base = started != setup.worktrees.end() ? ObjectId::from_hex(started->head) : top.head;
        auto changes = Checkout::compare(repository, *place, base, top, inputs.settings.snapshot).changes;
        read_contents(repository, *place, changes);
        append(all, moved_below(shown_path(repository, worktree), std::move(changes)));
    }
    return all;
}

} // namespace git_sandbox
