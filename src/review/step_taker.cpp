#include "git_sandbox/review/step_taker.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/review/worktrees.hpp"
#include "git_sandbox/tree/merge.hpp"
#include "git_sandbox/tree/plants.hpp"
#include "git_sandbox/tree/store_contents.hpp"
#include "git_sandbox/tree/walk.hpp"

namespace git_sandbox {
namespace {

Git impatient(Git git)
{
    git.timeout = std::chrono::seconds(20);
    return git;
}

/// Reads the entry's content, and sets its facts to those that go with it. Nothing where it is gone or keeps changing.
std::optional<std::string> read_settled(int root, Entry& entry)
{
    if (entry.kind == Entry::Kind::symlink) {
        auto target = read_link_beneath(root, entry.path);
        entry.identity.size = target ? target->size() : 0;
        return target;
    }
    for (int tries = 0; tries < 3; ++tries) {
        const auto file = open_regular_beneath(root, entry.path);
        const auto facts = file ? Entry::of(entry.path, status_of(file.get())) : Entry{};
        if (!file || facts.identity.size > large_file_size)
            break;
        std::string content(facts.identity.size, '\0');
        if (read_up_to(file.get(), content.data(), content.size()) != content.size() ||
            FileIdentity::of(status_of(file.get())) != facts.identity)
            continue;
        std::tie(entry.identity, entry.mtime_ns, entry.permissions) =
            std::tie(facts.identity, facts.mtime_ns, facts.permissions);
        return content;
    }
    return std::nullopt;
}

/// No step holds one, so neither going back to it nor applying it can write one.
View without_plants(const View& start, View view, const Strings& guarded)
{
    std::vector<Change> put_back;
    for (const auto& plant : find_plants(changes_between(start, view), view, guarded))
        put_back.push_back({view.side(plant.path), plant.kind == "bare-repository" ? Side() : start.side(plant.path)});
    return put_back.empty() ? std::move(view) : with_changes(std::move(view), put_back);
}

} // namespace

StepTaker::StepTaker(const Repository& repository, const RunInputs& inputs, const Run& run)
    : repository_(impatient(repository.git())), inputs_(inputs), run_(run), timeline_(run), setup_(run.setup()),
      options_{run.tree(repository), inputs.settings.snapshot, &run.before()},
      allowance_(inputs.settings.snapshot.ignored_limit),
      least_free_(
          std::min<std::uint64_t>(2 * inputs.settings.run.min_free_disk, fs::space(run.folder()).available / 4 * 3))
{
}

/// Another command may have added steps.
void StepTaker::catch_up()
{
    if (!latest_.repositories.empty() && step_.number == timeline_.count())
        return;
    latest_ = timeline_.view_at(timeline_.count());
    step_ = timeline_.at(timeline_.count());
}

std::vector<AgentHistory> StepTaker::read_refs() const
{
    std::vector<AgentHistory> histories;
    const auto& states = run_.before().repositories;
    for (std::size_t i = 0; i < states.size(); ++i) {
        try {
            if (auto history = read_agent_refs(private_git_dir(run_.folder(), i), states[i]);
                !history.leaves_as_it_was(states[i]))
                histories.push_back(std::move(history));
        } catch (const std::exception&) {
            // Git is moving them about.
            std::ranges::copy_if(step_.histories, std::back_inserter(histories),
                                 [&](const AgentHistory& known) { return known.prefix == states[i].prefix; });
        }
    }
    return histories;
}

Strings StepTaker::hidden_paths(const View& listing) const
{
    auto paths = setup_.masked;
    for (const auto& point : setup_.mount_points)
        paths.emplace_back(trim(point, "/"));
    for (const auto& worktree : read_worktrees(private_git_dir(run_.folder(), 0)))
        if (const auto place = place_of(repository_, run_, worktree); place && place->root == options_.tree)
            paths.push_back(place->folder);
    for (const auto& entry : listing.entries)
        if (entry.has(Entry::unreadable))
            paths.push_back(entry.path);
    return paths;
}

/// What may have changed. The new sides have not been read.
std::vector<Change> StepTaker::touched_in(const View& listing, const Strings& hidden)
{
    std::vector<Change> all;
    pair_by_path(latest_.entries, listing.entries, [&](const Entry* old, const Entry* now) {
        const bool is_same =
            old != nullptr && now != nullptr && old->kind == now->kind &&
            (now->has_content() ? old->identity == now->identity && old->identity.is_older_than(latest_.clock_ns)
                                : old->same_as(*now));
        if (!is_same)
            all.push_back({old != nullptr ? Side(*old) : Side(), now != nullptr ? Side(*now) : Side()});
    });
    auto touched = step_changes(all, hidden);
    std::erase_if(all, [&](const Change& change) { return find_by_path(touched, change.path()) != nullptr; });
    left_out_ = std::move(all);
    return touched;
}

/// Each file is read once, so what is scanned is what is stored. One that will not hold still waits for a later step.
void StepTaker::store(std::vector<Change>& touched, ObjectBatch& objects)
{
    std::vector<Change*> jobs;
    for (auto& change : touched)
        if (change.after && change.after->has_content())
            jobs.push_back(&change);
    std::ranges::stable_sort(jobs, {}, [](const Change* change) { return change->latest().identity.size; });
    const std::uint64_t free = fs::space(run_.folder()).available;
    auto room = (free - std::min(free, least_free_)) / 2;
    std::erase_if(jobs, [&](Change* change) {
        auto& entry = change->after.value();
        const auto cost = entry.identity.size + 4096;
        const bool is_extra = entry.status >= Entry::Status::newly_ignored || entry.identity.size > large_file_size;
        entry.id = {};
        entry.storage = Entry::Storage::none;
        if (cost > room || (is_extra && cost > allowance_))
            return true;
        room -= cost;
        allowance_ -= is_extra ? cost : 0;
        return false;
    });

    std::vector<Entry*> entries(jobs.size());
    std::ranges::transform(jobs, entries.begin(), [](Change* change) { return &change->after.value(); });
    for (auto* entry : with_clean_filter(repository_.git().with_work_tree(options_.tree), entries))
        entry->set(Entry::filtered);

    const auto root = open_file(options_.tree, O_RDONLY | O_DIRECTORY);
    // It is made on first use, which must not be on several threads at once.
    auto& scanner = inputs_.scanner();
    parallel_for(jobs.size(), [&](std::size_t i) {
        const auto& old = jobs[i]->before;
        auto& entry = *entries[i];
        if (entry.identity.size > large_file_size) {
            const auto file = open_regular_beneath(root.get(), entry.path);
            const auto is_as_listed = [&] { return file && FileIdentity::of(status_of(file.get())) == entry.identity; };
            entry.id = is_as_listed() ? repository_.store().add_file(file.get()) : ObjectId{};
            entry.storage = is_as_listed() ? Entry::Storage::private_store : Entry::Storage::none;
        } else if (const auto content = read_settled(root.get(), entry)) {
            entry.id = ObjectId::of("blob", *content);
            if (entry.kind == Entry::Kind::file)
                scanner.mark(entry, *content);
            entry.storage = entry.must_be_private() ? Entry::Storage::private_store : Entry::Storage::repository;
            if (old && old->id == entry.id)
                entry.storage = old->storage;
            else if (entry.must_be_private())
                repository_.store().add(*content);
            else
                objects.add("blob", *content);
        }
    });
    for (auto* job : jobs) {
        if (job->latest().is_stored())
            continue;
        left_out_.push_back(*job);
        job->after = job->before && job->before->has_content() ? job->before : Side();
    }
    std::erase_if(touched, [](const Change& change) { return !change.before && !change.after; });
}

void StepTaker::take(const Label& label, std::int64_t back_to)
{
    catch_up();
    Step step{.label = label, .histories = read_refs(), .back_to = back_to};
    auto listing = list_files(repository_, options_);
    const auto hidden = hidden_paths(listing);
    for (const auto& plant : find_plants(changes_between(run_.before(), listing), listing, setup_.guarded))
        if (!is_within_any(plant.path, hidden))
            step.review.audit.risks.push_back({"runs-on-host/plant", plant.path});
    ObjectBatch objects(repository_.git(), repository_.objects(), repository_.git().common_dir / "objects");
    try {
        listing = classify(repository_, options_, std::move(listing));
    } catch (const Error&) {
        // A plant that stops git must not hide itself, or the others.
        if (!step.review.audit.risks.empty())
            record(std::move(step), latest_, objects, nullptr);
        throw;
    }

    auto touched = touched_in(listing, hidden);
    store(touched, objects);
    auto next = without_plants(run_.before(), with_changes(latest_, touched), setup_.guarded);
    next.clock_ns = listing.clock_ns;
    record(std::move(step), std::move(next), objects, nullptr);
}

void StepTaker::take_last(const Label& label, const Review& of_run)
{
    catch_up();
    ObjectBatch objects(repository_.git(), repository_.objects(), repository_.git().common_dir / "objects");
    Step step{.label = label, .histories = run_.events().histories};
    // Those that were not imported have no refs to compare.
    for (auto& history : step.histories)
        if (const auto known = std::ranges::find(step_.histories, history.prefix, &AgentHistory::prefix);
            !history.problem.empty() && known != step_.histories.end())
            history = *known;
    auto next = with_changes(latest_, step_changes(changes_between(latest_, run_.view("after")), setup_.masked));
    record(std::move(step), std::move(next), objects, step_.number == 0 ? &of_run : nullptr);
}

void StepTaker::record(Step step, View next, ObjectBatch& objects, const Review* known_review)
{
    const auto changes = changes_between(latest_, next);
    const auto plants = std::move(step.review.audit.risks);
    const bool has_new_plant = std::ranges::any_of(plants, [&](const Finding& plant) {
        return std::ranges::none_of(step_.review.audit.risks, [&](const Finding& known) {
            return known.kind == plant.kind && known.path == plant.path;
        });
    });
    if (content_changes(changes, true).empty() && !has_new_plant && step.back_to < 0 &&
        std::ranges::equal(step.histories, step_.histories, &AgentHistory::has_same_refs)) {
        // A folder by itself waits for the next step.
        latest_ = with_changes(std::move(next), reversed(changes));
        return;
    }
    const auto tree = add_work_tree(objects, next);
    objects.write();
    step.number = step_.number + 1;
    step.time = unix_time();
    step.tree = tree.hex();
    repository_.git().update_refs({{timeline_.ref(step.number), tree}});
    step.review = known_review != nullptr ? *known_review : review_step(repository_, inputs_, latest_, next, changes);
    step.review.audit.risks.insert(step.review.audit.risks.begin(), plants.begin(), plants.end());
    timeline_.add(step, changes);
    step_ = std::move(step);
    latest_ = std::move(next);
}

std::size_t StepTaker::fingerprint() const
{
    std::size_t sum = std::hash<std::string>()(encode_json(read_refs()));
    for (const auto& entry : walk(options_.tree, "", options_.settings.dependency_folders))
        sum = (sum * 31) + entry.identity.inode + static_cast<std::size_t>(entry.identity.ctime_ns);
    return sum;
}

} // namespace git_sandbox
