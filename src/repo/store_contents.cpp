#include "git_sandbox/repo/store_contents.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/parallel.hpp"

#include <climits>
#include <future>

namespace git_sandbox {

namespace {

using Storage = Entry::Storage;

/// A file to store, and what the top repository's index has for its path.
struct Job {
    Entry* entry;
    const IndexEntry* staged;

    bool is_staged() const
    {
        return staged != nullptr && entry->id == staged->id && (staged->flags & IndexEntry::intent_to_add) == 0;
    }

    bool must_be_private() const
    {
        return entry->standing >= Entry::Standing::newly_ignored || entry->identity.size > large_file_size ||
               (entry->flags & (Entry::secret | Entry::filtered | Entry::nested)) != 0;
    }
};

void forget_content(Entry& entry)
{
    entry.id = {};
    entry.storage = Storage::none;
}

void leave_out_past_limit(std::vector<Job>& jobs, std::uint64_t limit)
{
    std::vector<Entry*> ignored;
    for (const auto& job : jobs)
        if (job.entry->standing >= Entry::Standing::newly_ignored)
            ignored.push_back(job.entry);
    std::ranges::stable_sort(ignored, {}, [](const Entry* entry) { return entry->identity.size; });
    std::uint64_t total = 0;
    std::erase_if(ignored, [&](const Entry* entry) { return (total += entry->identity.size) <= limit; });
    std::ranges::sort(ignored);
    for (auto* entry : ignored)
        forget_content(*entry);
    std::erase_if(jobs, [&](const Job& job) { return std::ranges::binary_search(ignored, job.entry); });
}

/// The files that are not known to be in the index.
std::vector<Job> jobs_for(Snapshot& snapshot)
{
    const auto& index = snapshot.repositories.front().index;
    std::vector<Job> jobs;
    auto next = index.begin();
    for (auto& entry : snapshot.entries) {
        while (next != index.end() && next->path < entry.path)
            ++next;
        const Job job{&entry, next != index.end() && next->path == entry.path ? &*next : nullptr};
        if (!entry.has_content() || entry.standing == Entry::Standing::generated || entry.has(Entry::unreadable))
            forget_content(entry);
        else if (job.is_staged() && entry.storage == Storage::repository)
            continue;
        else
            jobs.push_back(job);
    }
    return jobs;
}

void mark_filtered(const Git& git, const std::vector<Job>& jobs)
{
    if (jobs.empty() || !git.ask({"config", "--get-regexp", "^filter\\."}))
        return;
    std::vector<Entry*> entries;
    Strings paths;
    for (const auto& job : jobs) {
        if (job.entry->is_ignored() || job.entry->has(Entry::nested))
            continue;
        entries.push_back(job.entry);
        paths.push_back(job.entry->path);
    }
    const auto filters = git.attribute("filter", paths);
    for (std::size_t i = 0; i < entries.size(); ++i)
        if (filters.at(i) != "unspecified" && filters[i] != "unset")
            entries[i]->set(Entry::filtered);
}

class Storer {
public:
    Storer(const Repository& repository, const StoreOptions& options)
        : repository_(repository), options_(options), root_(open_file(options.tree, O_RDONLY | O_DIRECTORY))
    {
    }

    void store(const Job& job) const
    {
        auto& entry = *job.entry;
        const auto wanted = job.must_be_private() ? Storage::private_store : Storage::repository;
        if (entry.storage == wanted && (wanted == Storage::repository || repository_.store().contains(entry.id)))
            return;
        if (is_as_staged(job)) {
            entry.id = job.staged->id;
            entry.storage = Storage::repository;
            return;
        }
        forget_content(entry);
        if (entry.kind == Entry::Kind::symlink) {
            if (const auto target = link_target(entry.path))
                store_bytes(job, *target);
        } else if (const auto file = open_regular_beneath(root_.get(), entry.path)) {
            if (entry.identity.size <= large_file_size)
                store_bytes(job, read_all(file.get()));
            else
                store_large(job, file.get());
        }
        if (!entry.is_stored())
            entry.set(Entry::unreadable);
    }

private:
    /// Line endings, `ident` and encodings all change the size, so an equal size rules them out.
    bool is_as_staged(const Job& job) const
    {
        const auto& entry = *job.entry;
        return job.staged != nullptr && !entry.has(Entry::filtered) && job.staged->describes(entry.identity) &&
               repository_.objects().size_of(job.staged->id) == entry.identity.size;
    }

    std::optional<std::string> link_target(const std::string& path) const
    {
        const auto folder = open_beneath(root_.get(), std::string(parent_folder(path)), O_RDONLY | O_DIRECTORY);
        std::string target(PATH_MAX, '\0');
        const auto length =
            ::readlinkat(folder.get(), std::string(file_name(path)).c_str(), target.data(), target.size());
        return length < 0 ? std::nullopt : std::optional(target.substr(0, static_cast<std::size_t>(length)));
    }

    void store_bytes(const Job& job, std::string_view content) const
    {
        auto& entry = *job.entry;
        entry.id = ObjectId::of("blob", content);
        const bool is_private = job.must_be_private() && !job.is_staged();
        entry.storage = is_private ? Storage::private_store : Storage::repository;
        if (is_private)
            repository_.store().add(content);
        else
            repository_.objects().write_blob(content);
    }

    void store_large(const Job& job, int file) const
    {
        auto& entry = *job.entry;
        if (job.staged != nullptr) {
            entry.id = ObjectId::of_file(file, entry.identity.size);
            entry.storage = Storage::repository;
            if (job.is_staged() && repository_.objects().contains(entry.id))
                return;
            forget_content(entry);
        }
        if (fs::space(repository_.sandbox_folder()).available < entry.identity.size + large_file_size) {
            if (options_.no_room == StoreOptions::NoRoom::skip)
                return;
            throw Error(fmt::format("the disk has no room for a snapshot of {} ({})", entry.path,
                                    format_size(entry.identity.size)),
                        "free some space, or have git ignore the file");
        }
        entry.id = repository_.store().add_file(file);
        entry.storage = Storage::private_store;
    }

    const Repository& repository_;
    const StoreOptions& options_;
    Fd root_;
};

ObjectId write_commit(const Repository& repository, const Snapshot& snapshot, const std::string& message)
{
    const auto& top = snapshot.repositories.front();
    std::vector<TreeItem> files;
    std::vector<TreeItem> staged;
    files.reserve(snapshot.entries.size());
    staged.reserve(top.index.size());
    for (const auto& entry : snapshot.entries) {
        if (entry.storage == Storage::repository)
            files.push_back({entry.path, entry.git_mode(), entry.id});
    }
    const auto file_count = static_cast<std::ptrdiff_t>(files.size());
    for (const auto& entry : top.index) {
        if ((entry.flags & IndexEntry::intent_to_add) == 0)
            staged.push_back({entry.path, entry.mode, entry.id});
        if (entry.mode == gitlink_mode && snapshot.repository(entry.path) != nullptr)
            files.push_back({entry.path, entry.mode, entry.id});
    }
    std::ranges::inplace_merge(files, files.begin() + file_count, {}, &TreeItem::path);

    const auto& objects = repository.objects();
    auto index_tree = std::async(std::launch::async, [&] { return objects.write_tree(staged); });
    const auto tree = objects.write_tree(files);
    return objects.write_commit(tree,
                                {top.head, objects.write_commit(index_tree.get(), {top.head}, "Index at " + message)},
                                "Work tree at " + message);
}

} // namespace

void store_contents(const Repository& repository, Snapshot& surveyed, const StoreOptions& options)
{
    // Ids reused from a cache are safe only while that snapshot's commit keeps their objects alive.
    if (!surveyed.commit || !repository.objects().contains(surveyed.commit))
        for (auto& entry : surveyed.entries)
            forget_content(entry);

    auto jobs = jobs_for(surveyed);
    leave_out_past_limit(jobs, options.ignored_limit);
    mark_filtered(repository.git().with_work_tree(options.tree), jobs);
    const Storer storer(repository, options);
    parallel_for(jobs.size(), [&](std::size_t i) { storer.store(jobs[i]); });

    surveyed.commit = write_commit(repository, surveyed, options.ref);
    repository.git().update_refs({{options.ref, surveyed.commit}});
}

} // namespace git_sandbox
