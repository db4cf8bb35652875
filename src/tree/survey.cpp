#include "git_sandbox/tree/survey.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/tree/git_hazards.hpp"
#include "git_sandbox/tree/merge.hpp"
#include "git_sandbox/tree/walk.hpp"
#include "ignore_rules.hpp"

#include <future>

namespace git_sandbox {

namespace {

using Kind = Entry::Kind;
using Status = Entry::Status;

std::string within(const GitState& owner, std::string_view path)
{
    return std::string(path.substr(owner.prefix.empty() ? 0 : owner.prefix.size() + 1));
}

class Surveyor {
public:
    Surveyor(const Repository& repository, const SurveyOptions& options)
        : repository_(repository), options_(options), rules_(repository, options.tree)
    {
        rules_.add_repository("", repository.git());
        if (options.base != nullptr)
            for (const auto& entry : options.base->entries)
                if (entry.kind == Kind::closed_folder)
                    closed_before_.push_back(&entry);
    }

    View list(std::optional<View>& cache)
    {
        result_.clock_ns = file_clock_ns(repository_.sandbox_folder());
        auto top = std::async(std::launch::async, [&] {
            if (options_.base == nullptr)
                cache = View::load_if_whole(options_.cache_file);
            const auto* earlier = cache ? &*cache : options_.base;
            const bool is_known = earlier != nullptr && !earlier->repositories.empty();
            return GitState::read_again(repository_.git(), is_known ? earlier->repositories.front() : GitState{},
                                        result_.clock_ns);
        });
        result_.entries = walk(options_.tree, "", options_.settings.dependency_folders);
        result_.repositories.push_back(top.get());
        do {
            if (options_.base == nullptr)
                refuse_pipes_that_git_reads();
            add_nested_repositories();
        } while (open_folders());
        return std::move(result_);
    }

    View classify(View listing, const View* earlier)
    {
        result_ = std::move(listing);
        refuse_pipes_that_git_reads();
        mark_tracked();
        // These two write to different members of an entry, and the second mostly waits for git.
        auto reused = std::async(std::launch::async, [&] {
            if (earlier != nullptr)
                reuse_unchanged(result_, *earlier);
        });
        mark_ignored();
        reused.get();
        if (options_.base != nullptr)
            judge_by_base(*options_.base);
        return std::move(result_);
    }

private:
    void refuse_pipes_that_git_reads() const
    {
        for (const auto& entry : result_.entries)
            if (entry.kind == Kind::fifo && blocks_git(entry))
                throw Error((options_.tree / entry.path).string() + " is a FIFO, on which git would wait for ever",
                            "remove it, and run the command again");
    }

    void add_nested_repositories()
    {
        Strings prefixes;
        if (options_.base != nullptr) {
            for (const auto& state : options_.base->repositories)
                prefixes.push_back(state.prefix);
        } else {
            for (const auto& entry : result_.entries)
                if (entry.kind == Kind::dot_git && !is_in_ignored_build_folder(entry.path))
                    prefixes.emplace_back(parent_folder(entry.path));
        }
        for (const auto& prefix : prefixes) {
            const auto* folder = result_.find(prefix);
            if (folder == nullptr || folder->kind != Kind::folder || result_.repository(prefix) != nullptr ||
                !is_same_repository(prefix))
                continue;
            if (const auto git = repository_.git_at(prefix)) {
                result_.repositories.push_back(GitState::read(*git, prefix));
                rules_.add_repository(prefix, *git);
            }
        }
    }

    /// False where the `.git` that the base knew has been swapped for another.
    bool is_same_repository(const std::string& prefix) const
    {
        const auto* known = options_.base != nullptr ? options_.base->find(prefix + "/.git") : nullptr;
        return known == nullptr || known->identity.inode == identity_of(repository_.root() / known->path).inode;
    }

    bool is_rebuildable_name(std::string_view name) const
    {
        return has(options_.settings.build_folders, name) || has(options_.settings.dependency_folders, name);
    }

    bool is_in_ignored_build_folder(std::string_view path) const
    {
        for (auto folder = parent_folder(path); !folder.empty(); folder = parent_folder(folder))
            if (is_rebuildable_name(file_name(folder)))
                return rules_.ignored({probe_in(std::string(folder))}).front();
        return false;
    }

    bool was_closed(const Entry& folder) const
    {
        return std::ranges::any_of(closed_before_, [&](const Entry* old) {
            return old->path == folder.path || old->identity.inode == folder.identity.inode;
        });
    }

    /// Enters the folders that only have a dependency folder's name, or that the base did not have. False when none is
    /// left.
    bool open_folders()
    {
        std::vector<Entry*> undecided;
        Strings probes;
        for (auto& entry : result_.entries) {
            if (entry.kind != Kind::closed_folder || entry.has(Entry::unreadable) ||
                entry.status == Status::rebuildable)
                continue;
            undecided.push_back(&entry);
            probes.push_back(probe_in(entry.path));
        }
        const auto ignored = options_.base == nullptr || options_.closes_new_folders ? rules_.ignored(probes)
                                                                                     : std::vector<bool>(probes.size());
        std::vector<Entry> found;
        for (std::size_t i = 0; i < undecided.size(); ++i) {
            auto& folder = *undecided[i];
            const auto& owner = result_.repository_of(folder.path);
            if (was_closed(folder) || (ignored[i] && all_below(*owner.index, within(owner, folder.path)).empty()))
                folder.status = Status::rebuildable;
            else if (::access((options_.tree / folder.path).c_str(), R_OK | X_OK) != 0)
                folder.set(Entry::unreadable);
            else {
                folder.kind = Kind::folder;
                append(found,
                       walk(options_.tree, folder.path, ignored[i] ? Strings{} : options_.settings.dependency_folders));
            }
        }
        if (found.empty())
            return false;
        std::ranges::sort(found, {}, &Entry::path);
        const auto old_count = static_cast<std::ptrdiff_t>(result_.entries.size());
        append(result_.entries, found);
        std::ranges::inplace_merge(result_.entries, result_.entries.begin() + old_count, {}, &Entry::path);
        return true;
    }

    void mark_tracked()
    {
        const auto& top = result_.repositories.front();
        PathCursor staged(*top.index);
        for (auto& entry : result_.entries) {
            const auto& owner = result_.repository_of(entry.path);
            bool is_tracked = staged.find(entry.path) != nullptr;
            if (&owner != &top) {
                entry.set(Entry::nested);
                is_tracked = owner.staged(within(owner, entry.path)) != nullptr;
            }
            if (entry.kind == Kind::folder)
                is_tracked = is_tracked || !all_below(*owner.index, within(owner, entry.path)).empty();
            if (is_tracked ||
                (owner.unfinished && owner.unfinished.conflicts.contains(std::string(within(owner, entry.path)))))
                entry.status = Status::tracked;
        }
    }

    /// Git is asked first about what lies in tracked folders, since all inside an ignored folder needs no asking.
    void mark_ignored()
    {
        std::vector<Entry*> outer;
        std::vector<Entry*> inner;
        for (auto& entry : result_.entries) {
            if (entry.status != Status::untracked)
                continue;
            const auto* parent = result_.find(parent_folder(entry.path));
            (parent == nullptr || parent->status == Status::tracked ? outer : inner).push_back(&entry);
        }
        ask_about(outer);
        std::erase_if(inner, [&](Entry* entry) { return inherit_from_parent(*entry); });
        ask_about(inner);
        for (auto& entry : result_.entries) {
            if (entry.status == Status::tracked)
                continue;
            inherit_from_parent(entry);
            if (entry.kind == Kind::folder && entry.is_ignored() && is_rebuildable_name(file_name(entry.path)))
                entry.status = Status::rebuildable;
        }
    }

    bool inherit_from_parent(Entry& entry) const
    {
        const auto* parent = result_.find(parent_folder(entry.path));
        if (parent == nullptr || !parent->is_ignored())
            return false;
        entry.status = std::max(entry.status, parent->status);
        return true;
    }

    void ask_about(const std::vector<Entry*>& entries) const
    {
        Strings paths;
        for (const auto* entry : entries) {
            const bool is_folder = entry->kind == Kind::folder;
            paths.push_back(is_folder && has(options_.settings.dependency_folders, file_name(entry->path))
                                ? probe_in(entry->path)
                                : entry->path + (is_folder ? "/" : ""));
        }
        const auto ignored = rules_.ignored(paths);
        for (std::size_t i = 0; i < entries.size(); ++i)
            if (ignored[i])
                entries[i]->status = Status::ignored;
    }

    static bool is_in_ignored_folder_of(const View& base, std::string_view path)
    {
        for (auto folder = parent_folder(path); !folder.empty(); folder = parent_folder(folder))
            if (const auto* old = base.find(folder))
                return old->is_ignored();
        return false;
    }

    void judge_by_base(const View& base)
    {
        std::vector<Entry*> new_and_ignored;
        bool rules_changed = false;
        PathCursor before(base.entries);
        for (auto& entry : result_.entries) {
            const auto* old = before.find(entry.path);
            const bool existed = old != nullptr;
            if (folded(file_name(entry.path)) == ".gitignore")
                rules_changed |= !existed || old->identity != entry.identity;
            if (!existed) {
                if (entry.is_ignored() && !entry.is_opaque() && !is_in_ignored_folder_of(base, entry.path))
                    new_and_ignored.push_back(&entry);
                continue;
            }
            entry.flags |= old->flags & (Entry::secret | Entry::filtered);
            if (entry.status == Status::tracked)
                continue;
            if (old->is_ignored())
                entry.status = old->status;
            else if (entry.is_ignored())
                entry.status = Status::newly_ignored;
        }
        if (!rules_changed || new_and_ignored.empty())
            return;
        Strings paths;
        for (const auto* entry : new_and_ignored)
            paths.push_back(entry->path + (entry->kind == Kind::folder ? "/" : ""));
        const auto ignored_before = rules_.ignored_in(base, paths);
        for (std::size_t i = 0; i < paths.size(); ++i)
            if (!ignored_before[i])
                new_and_ignored[i]->status = Status::newly_ignored;
    }

    const Repository& repository_;
    const SurveyOptions& options_;
    IgnoreRules rules_;
    std::vector<const Entry*> closed_before_;
    View result_;
};

} // namespace

View survey(const Repository& repository, const SurveyOptions& options)
{
    Surveyor surveyor(repository, options);
    std::optional<View> cache;
    auto listing = surveyor.list(cache);
    return surveyor.classify(std::move(listing), cache ? &*cache : options.base);
}

View list_files(const Repository& repository, const SurveyOptions& options)
{
    std::optional<View> cache;
    return Surveyor(repository, options).list(cache);
}

void reuse_unchanged(View& surveyed, const View& cache)
{
    surveyed.scan_key = cache.scan_key;
    surveyed.commit = cache.commit;
    PathCursor cached(cache.entries);
    for (auto& entry : surveyed.entries) {
        const auto* old = cached.find(entry.path);
        if (old == nullptr || old->identity != entry.identity || !old->identity.is_older_than(cache.clock_ns))
            continue;
        entry.id = old->id;
        entry.storage = old->storage;
        entry.flags |= old->flags & Entry::scanned_clean;
    }
}

} // namespace git_sandbox
