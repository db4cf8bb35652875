#include "git_sandbox/tree/store_contents.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/units.hpp"

#include <future>

namespace git_sandbox {

namespace {

using Storage = Entry::Storage;
using Moment = StoreOptions::Moment;

/// A file to store, and what the top repository's index has for its path.
struct Job {
    Entry* entry;
    const IndexEntry* staged;
    /// The index has seen this very file, and its blob is as large.
    /// Line endings, `ident` and encodings all change the size, so that rules them out.
    bool matches_staged = false;

    bool is_staged() const
    {
        return staged != nullptr && entry->id == staged->id && (staged->flags & IndexEntry::intent_to_add) == 0;
    }
};

void forget_content(Entry& entry)
{
    entry.id = {};
    entry.storage = Storage::none;
}

bool is_for_storing(const Entry& entry)
{
    return entry.has_content() && !entry.has(Entry::unreadable);
}

/// Even an empty file costs a block.
std::uint64_t cost_of(const Entry& entry)
{
    return entry.identity.size + 4096;
}

/// Leaves out, of the files that may be left out, the largest that do not fit.
void fit_on_disk(std::vector<Job>& jobs, std::uint64_t room, Moment moment)
{
    const auto may_go = [&](const Job& job) {
        return !job.entry->is_stored() && !job.matches_staged &&
               (moment == Moment::later || job.entry->status == Entry::Status::rebuildable);
    };
    const auto optional = std::ranges::stable_partition(jobs, std::not_fn(may_go));
    std::ranges::stable_sort(optional, {}, [](const Job& job) { return job.entry->identity.size; });
    jobs.erase(std::ranges::find_if(optional,
                                    [&, total = std::uint64_t{0}](const Job& job) mutable {
                                        return (total += cost_of(*job.entry)) > room;
                                    }),
               jobs.end());
}

/// The files that are not known to be in the index.
std::vector<Job> jobs_for(View& view, const StoreOptions& options)
{
    const auto left_out = files_past_limit(view, options.ignored_limit);
    PathCursor staged(*view.repositories.front().index);
    std::vector<Job> jobs;
    for (auto& entry : view.entries) {
        const Job job{&entry, staged.find(entry.path)};
        const bool is_in_git = job.is_staged() && entry.storage == Storage::repository;
        const bool is_new_output = entry.status == Entry::Status::rebuildable &&
                                   (options.moment == Moment::later || !options.with_build_output);
        if (!is_for_storing(entry) || std::ranges::binary_search(left_out, &entry))
            forget_content(entry);
        else if (!is_in_git && !is_new_output)
            jobs.push_back(job);
    }
    return jobs;
}

/// Git reads the whole index for the sake of a `.gitattributes` that the work tree lacks, which is rare.
Git git_for_attributes(const Git& git, const View& surveyed)
{
    const bool needs_index = std::ranges::any_of(*surveyed.repositories.front().index, [&](const IndexEntry& staged) {
        if (!staged.path.ends_with(".gitattributes"))
            return false;
        const auto* entry = surveyed.find(staged.path);
        return entry == nullptr || entry->kind != Entry::Kind::file || !staged.describes(entry->identity);
    });
    return needs_index || !surveyed.repositories.front().unfinished.conflicts.empty()
               ? git
               : git.with_index(git.git_dir / "sandbox/no-index");
}

/// Both questions are slow on a first snapshot, so they are asked side by side.
void find_conversions(const ObjectDatabase& objects, const Git& git, std::vector<Job>& jobs)
{
    std::vector<Entry*> entries(jobs.size());
    std::ranges::transform(jobs, entries.begin(), &Job::entry);
    auto filtered = std::async(std::launch::async, [&] { return with_clean_filter(git, std::move(entries)); });
    // On one thread, since libgit2 reads headers under a lock.
    for (auto& job : jobs)
        job.matches_staged = !job.entry->is_stored() && job.staged != nullptr &&
                             job.staged->describes(job.entry->identity) &&
                             objects.size_of(job.staged->id) == job.entry->identity.size;
    for (auto* entry : filtered.get())
        entry->set(Entry::filtered);
}

class Storer {
public:
    Storer(const Repository& repository, ObjectBatch& objects, const StoreOptions& options)
        : repository_(repository), objects_(objects), root_(open_file(options.tree, O_RDONLY | O_DIRECTORY))
    {
    }

    void store(const Job& job) const
    {
        auto& entry = *job.entry;
        const auto wanted = entry.must_be_private() ? Storage::private_store : Storage::repository;
        if (entry.storage == wanted &&
            (wanted == Storage::repository ? repository_.objects().size_of(entry.id) == entry.identity.size
                                           : repository_.store().contains(entry.id, entry.identity.size)))
            return;
        if (job.matches_staged && !entry.has(Entry::filtered)) {
            entry.id = job.staged->id;
            entry.storage = Storage::repository;
            return;
        }
        forget_content(entry);
        if (entry.kind == Entry::Kind::symlink) {
            if (const auto target = read_link_beneath(root_.get(), entry.path))
                store_bytes(job, *target);
        } else if (const auto file = open_regular_beneath(root_.get(), entry.path)) {
            const auto content = entry.identity.size <= large_file_size ? read_all(file.get()) : "";
            if (entry.identity.size > large_file_size)
                store_large(job, file.get());
            if (FileIdentity::of(status_of(file.get())) != entry.identity)
                entry.set(Entry::unsettled);
            if (!entry.is_stored())
                store_bytes(job, content);
        }
        if (!entry.is_stored())
            entry.set(Entry::unreadable);
    }

private:
    void store_bytes(const Job& job, std::string_view content) const
    {
        auto& entry = *job.entry;
        entry.id = ObjectId::of("blob", content);
        const bool is_private = entry.must_be_private() && !job.is_staged();
        entry.storage = is_private ? Storage::private_store : Storage::repository;
        if (is_private)
            repository_.store().add(content);
        else
            objects_.add("blob", content);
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
        if (fs::space(repository_.sandbox_folder()).available < entry.identity.size)
            throw Error(fmt::format("the disk has no room for a snapshot of {} ({})", entry.path,
                                    format_size(entry.identity.size)),
                        "free some space, or have git ignore the file");
        entry.id = repository_.store().add_file(file);
        entry.storage = Storage::private_store;
    }

    const Repository& repository_;
    ObjectBatch& objects_;
    Fd root_;
};

} // namespace

std::vector<Entry*> with_clean_filter(const Git& git, std::vector<Entry*> entries)
{
    std::erase_if(entries, [](const Entry* entry) { return entry->is_ignored() || entry->has(Entry::nested); });
    if (entries.empty() || !git.ask({"config", "--get-regexp", "^filter\\."}))
        return {};
    Strings paths;
    for (const auto* entry : entries)
        paths.push_back(entry->path);
    const auto filters = git.attribute("filter", paths);
    std::vector<Entry*> filtered;
    for (std::size_t i = 0; i < entries.size(); ++i)
        if (filters.at(i) != "unspecified" && filters[i] != "unset")
            filtered.push_back(entries[i]);
    return filtered;
}

std::vector<const Entry*> files_past_limit(const View& listing, std::uint64_t ignored_limit)
{
    std::vector<const Entry*> ignored;
    std::uint64_t total = 0;
    for (const auto& entry : listing.entries)
        if (entry.status >= Entry::Status::newly_ignored && is_for_storing(entry))
            total += ignored.emplace_back(&entry)->identity.size;
    if (std::exchange(total, 0) <= ignored_limit)
        return {};
    std::ranges::stable_sort(ignored, {}, [](const Entry* entry) {
        return std::pair(entry->status == Entry::Status::rebuildable, entry->identity.size);
    });
    // One large file does not keep out the smaller ones of the build folders.
    std::erase_if(ignored, [&](const Entry* entry) {
        const bool fits = total + entry->identity.size <= ignored_limit;
        total += fits ? entry->identity.size : 0;
        return fits;
    });
    std::ranges::sort(ignored);
    return ignored;
}

std::uint64_t room_for_records(const View& view)
{
    return (std::uint64_t{16} << 20U) + (view.entries.size() * 512);
}

void store_contents(const Repository& repository, View& surveyed, const StoreOptions& options)
{
    const auto& git = repository.git();
    // Ids reused from a cache are safe only while that snapshot's commit keeps their objects alive.
    if (!surveyed.commit || !repository.objects().contains(surveyed.commit))
        for (auto& entry : surveyed.entries)
            if (entry.storage == Storage::repository)
                forget_content(entry);
    auto jobs = jobs_for(surveyed, options);
    find_conversions(repository.objects(), git_for_attributes(git.with_work_tree(options.tree), surveyed), jobs);
    // A pack is on the disk twice for a moment.
    const std::uint64_t free = fs::space(repository.sandbox_folder()).available;
    fit_on_disk(jobs, (free - std::min(free / 8 * 7, room_for_records(surveyed))) / 2, options.moment);

    for (int tries = 0; tries < 3; ++tries) {
        const ObjectDatabase afresh(git.common_dir / "objects");
        ObjectBatch objects(git, tries == 0 ? repository.objects() : afresh, git.common_dir / "objects");
        const Storer storer(repository, objects, options);
        parallel_for(jobs.size(), [&](std::size_t i) { storer.store(jobs[i]); });
        try {
            write_snapshot(repository, objects, surveyed, options.ref, options.view_file, options.form);
            if (objects.is_still_there())
                return;
        } catch (const Error&) {
            if (tries == 2 || objects.is_still_there())
                throw;
        }
        for (const auto& job : jobs)
            if (job.entry->storage == Storage::repository)
                forget_content(*job.entry);
    }
    throw Error("git keeps pruning the snapshot's objects", "run the command again once `git gc` has ended");
}

} // namespace git_sandbox
