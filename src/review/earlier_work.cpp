#include "git_sandbox/review/earlier_work.hpp"

#include "git_sandbox/base/log.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/tree/merge.hpp"

namespace git_sandbox {

namespace {

ObjectId id_of(const Side& side)
{
    return side && side->has_content() ? side->id : ObjectId{};
}

/// Takes runs back from a view, newest first, as far as the commit lacks them.
class Unwinder {
public:
    Unwinder(const Repository& repository, const View& view, const ObjectId& head)
        : repository_(repository), view_(view), head_(head), committed_(list_tree(repository.git(), head))
    {
    }

    bool is_dirty(const std::string& path) const
    {
        const auto* file = find_by_path(committed_, path);
        return id_of(view_.side(path)) != (file != nullptr ? file->id : ObjectId{});
    }

    std::vector<Change> take_back(const Run& run)
    {
        const auto start = run.before().repositories.front().head;
        auto since = blobs_between(repository_.git(), start, head_);
        std::ranges::sort(since, {}, &Blob::path);
        const auto adopted = run.adopted();
        const auto* history = adopted ? adopted->top() : nullptr;
        const auto own = history != nullptr ? list_tree(repository_.git(), ObjectId::from_hex(history->head))
                                            : std::vector<IndexEntry>{};
        std::vector<Change> pending;
        for (auto change : content_changes(run.changes(), false)) {
            const auto path = change.path();
            const auto* blob = find_by_path(since, path);
            if (!is_dirty(path) || change.latest().has(Entry::nested) ||
                (blob != nullptr && !is_left_of(change, *blob, find_by_path(own, path))))
                continue;
            const auto now = way_back.contains(path) ? way_back[path].after : view_.side(path);
            const auto without = merge_sides(repository_, change.after, now, change.before);
            // The user may have thrown it away, or have edited it further.
            if (without ? same(*without, now) : blob != nullptr && history == nullptr)
                continue;
            if (without)
                way_back[path] = {view_.side(path), *without};
            pending.push_back(std::move(change));
        }
        return pending;
    }

    std::map<std::string, Change> way_back;

private:
    /// For a file that has been committed since the run began. Narrows the change to what that commit lacks.
    bool is_left_of(Change& change, const Blob& blob, const IndexEntry* agents) const
    {
        if (blob.id == id_of(change.after))
            return false;
        const auto committed = repository_.entry_for({blob.path, blob.id, blob.mode});
        if (agents != nullptr && agents->id == blob.id) {
            const auto first = repository_.entry_for({blob.path, blob.previous, blob.previous_mode});
            const auto start = merge_sides(repository_, first, change.before, committed);
            change.before = start ? *start : committed;
            return id_of(change.before) != id_of(change.after);
        }
        const auto merged = merge_sides(repository_, change.before, committed, change.after);
        return merged && id_of(*merged) != blob.id;
    }

    const Repository& repository_;
    const View& view_;
    ObjectId head_;
    std::vector<IndexEntry> committed_;
};

} // namespace

EarlierWork EarlierWork::before(const Repository& repository, Journal& journal, const Run& run, const ObjectId& head)
{
    EarlierWork work;
    std::optional<Unwinder> unwinder;
    for (const auto& record : journal.all()) {
        if (record.id >= run.record.id || record.worktree != run.record.worktree || !record.is_uncommitted())
            continue;
        if (!unwinder)
            unwinder.emplace(repository, run.before(), head);
        const Run earlier(repository.sandbox_folder(), record);
        // Its review is far quicker to read than its views.
        if (const auto files = saved_review(earlier).files;
            !files.empty() && std::ranges::none_of(files, [&](const auto& file) {
                return file.worktree.empty() && unwinder->is_dirty(file.path);
            }))
            continue;
        try {
            if (auto pending = unwinder->take_back(earlier); !pending.empty())
                work.changes[record.id] = std::move(pending);
        } catch (const Error& failure) {
            // What a damaged run has left counts as the user's own, and so stays out of this run's commits.
            log_line("earlier runs", failure.what());
        }
    }
    if (!unwinder || work.changes.empty())
        return work;
    std::vector<Change> way_back;
    std::vector<IndexEntry> unstaged;
    for (const auto& [path, change] : unwinder->way_back) {
        if (change.before || change.after)
            way_back.push_back(change);
        // The user may have staged it, which does not make it theirs.
        if (const auto* staged = run.before().repositories.front().staged(path);
            staged != nullptr && staged->id == id_of(change.before))
            unstaged.push_back({path, id_of(change.after), change.after ? change.after->git_mode() : 0});
    }
    work.users_own = with_changes(run.before(), way_back);
    work.users_own->repositories.front().index.set(std::move(unstaged));
    return work;
}

void LaterCommits::read()
{
    auto since = INT64_MAX;
    std::set<std::string> ours;
    for (const auto& record : journal_.all())
        if (record.is_uncommitted())
            since = std::min(since, record.started);
    for (const auto& [number, operation] : journal_.operations())
        if (operation.kind == Operation::Kind::commit)
            ours.insert(operation.head);
    const auto& git = repository_.git();
    const auto list = [&](const Strings& tips) {
        Strings arguments{"rev-list",         "--date-order",     "--reverse",
                          "--max-count=1000", "--ignore-missing", fmt::format("--max-age={}", since)};
        append(arguments, tips);
        const auto listing = git.run(arguments);
        const auto ids = lines(listing);
        return Strings(ids.begin(), ids.end());
    };
    const auto all = list({"HEAD", "--branches", "--"});
    if (all.empty())
        return;
    for (const auto& id : all)
        place_of_.emplace(id, place_of_.size() + 1);
    for (const auto& id : list({"HEAD", "--"}))
        if (!ours.contains(id))
            users_.insert(id);
    for (const auto& blob : blobs_in_commits(git, all))
        blobs_.emplace(blob.path, blob);
}

void LaterCommits::update_state(Run& run)
{
    auto& record = run.record;
    if (!record.is_uncommitted() || record.worktree != journal_.worktree() || !run.members.empty())
        return;
    if (!std::exchange(is_read_, true))
        read();
    const auto place = [&](const std::string& id) { return place_of_.contains(id) ? place_of_[id] : 0; };
    auto files = blobs_.empty() ? std::vector<FileSummary>{} : saved_review(run).files;
    std::erase_if(files, [](const FileSummary& file) { return file.is_ignored; });
    if (files.empty())
        return;
    const auto start = place(record.head.empty() ? run.before().repositories.front().head.hex() : record.head);
    auto remaining = start;
    for (const auto& decision : record.decisions)
        remaining = std::max(remaining, place(decision.head));
    const auto is_committed = [&](const FileSummary& file) {
        const auto [first, last] =
            blobs_.equal_range(file.path.substr(file.worktree.empty() ? 0 : file.worktree.size() + 1));
        return std::any_of(first, last, [&](const auto& item) {
            const auto commit = item.second.commit.hex();
            const bool is_that = item.second.id ? item.second.id.hex() == file.id : file.change == "deleted";
            return is_that ? place(commit) > start
                           : file.worktree.empty() && place(commit) > remaining && users_.contains(commit);
        });
    };
    if (std::ranges::all_of(files, is_committed))
        record.state = RunState::committed;
}

} // namespace git_sandbox
