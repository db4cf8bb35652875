#include "git_sandbox/review/live_changes.hpp"

#include "git_sandbox/review/review.hpp"
#include "git_sandbox/review/worktrees.hpp"
#include "git_sandbox/tree/merge.hpp"
#include "git_sandbox/tree/survey.hpp"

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
        if (after->kind == Entry::Kind::symlink) {
            content = read_link_beneath(root.get(), path);
        } else if (const auto file = open_regular_beneath(root.get(), path)) {
            content.emplace(after->identity.size, '\0');
            content->resize(read_up_to(file.get(), content->data(), content->size()));
        }
        after = content ? Side(repository.with_content(*after, *content)) : std::nullopt;
    }
    std::erase_if(changes, [](const Change& change) { return same(change.before, change.after); });
}

} // namespace

void require_files_here(const Run& run)
{
    if (!run.setup().transfers.empty())
        throw Error(fmt::format("run {} has its files on the engine's machine", run.record.id),
                    fmt::format("wait for its end, or work on them with `git sandbox shell {}`", run.record.id));
}

std::vector<Change> live_changes(const Repository& repository, const RunInputs& inputs, const Run& run,
                                 bool with_ignored)
{
    const auto setup = run.setup();
    // Each step brings them up to date.
    if (!inputs.settings.run.steps)
        require_files_here(run);
    if (!run.has_view("before"))
        return {};
    const auto tree = run.tree(repository);
    const auto& top = run.before().repositories.front();
    auto hidden = setup.masked;
    std::vector<Change> in_worktrees;
    for (const auto& worktree : read_worktrees(private_git_dir(run.folder(), 0))) {
        const auto place = place_of(repository, run, worktree);
        if (!place)
            continue;
        if (place->root == tree)
            hidden.push_back(place->folder);
        // The agent's own commits are imported only when it ends.
        const auto started = std::ranges::find(setup.worktrees, worktree.path, &AgentWorktree::path);
        auto base = worktree.head.empty() ? ObjectId{} : repository.git().resolve(worktree.head + "^{commit}");
        if (!base)
            base = started != setup.worktrees.end() ? ObjectId::from_hex(started->head) : top.head;
        auto changes = Checkout::compare(repository, *place, base, top, inputs.settings.snapshot).changes;
        read_contents(repository, *place, changes);
        append(in_worktrees, moved_below(shown_path(repository, worktree), std::move(changes)));
    }
    const auto now = survey(repository, {tree, inputs.settings.snapshot, &run.before()});
    auto changes = content_changes(changes_between(run.before(), now), with_ignored);
    std::erase_if(changes, [&](const Change& change) { return is_within_any(change.path(), hidden); });
    read_contents(repository, {tree}, changes);
    append(changes, in_worktrees);
    return changes;
}

} // namespace git_sandbox
