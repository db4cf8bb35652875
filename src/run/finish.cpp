#include "git_sandbox/run/finish.hpp"

#include "agent_worktrees.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/review/earlier_work.hpp"
#include "git_sandbox/review/passing_findings.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/review/step_taker.hpp"
#include "git_sandbox/run/mounts.hpp"
#include "git_sandbox/tree/spare_copy.hpp"
#include "reclaim.hpp"
#include "set_aside.hpp"

namespace git_sandbox {

namespace {

void note_mask_edits(const Run& run, const RunSetup& setup, RunEvents& events)
{
    for (std::size_t i = 0; i < setup.masked.size(); ++i) {
        ::chmod(mask_file(run.folder(), i).c_str(), 0600);
        const auto edited = mask_file(run.folder(), i);
        const auto original = original_mask_file(run.folder(), i);
        if (identity_of(edited).size != identity_of(original).size ||
            !fs::is_regular_file(fs::symlink_status(edited)) || read_file(edited) != read_file(original))
            events.risks.push_back({"mask-edited", setup.masked[i], {std::to_string(run.record.id)}, false});
    }
}

void import_histories(const Repository& repository, const Run& run, const RunSetup& setup, RunEvents& events)
{
    const auto& repositories = run.before().repositories;
    for (std::size_t i = 0; i < repositories.size(); ++i) {
        const auto& state = repositories[i];
        const auto git = repository.git_at(state.prefix);
        if (!git || !fs::exists(private_git_dir(run.folder(), i)))
            continue;
        // A nested repository may have runs of its own, with the same numbers.
        ImportOptions options{private_git_dir(run.folder(), i),
                              i == 0 ? run.ref() : fmt::format("refs/sandbox/outer/{}", run.record.id)};
        for (const auto& path : setup.masked)
            if (is_within(path, state.prefix))
                options.masked.emplace_back(trim(std::string_view(path).substr(state.prefix.size()), "/"));
        auto history = import_history(*git, state, options);
        if (!history)
            continue;
        if (!history->problem.empty())
            events.risks.push_back(
                {"commits-withheld", join_path(state.prefix, ".git"), {history->problem, options.private_git_dir}});
        events.histories.push_back(std::move(*history));
    }
}

/// Where that fails, all counts as the user's, and is taken out of the agent's commits.
void tell_users_work_apart(const Repository& repository, Journal& journal, const Run& run)
{
    try {
        if (const auto own =
                EarlierWork::before(repository, journal, run, run.before().repositories.front().head).users_own)
            own->save(run.view_file("own"));
    } catch (const std::exception& failure) {
        log_line("earlier runs", failure.what());
    }
}

void remove_leftovers(const Run& run, const RunEvents& events)
{
    Strings names{"in", "new", "tree", "spare", "stop", "allowed", "ports"};
    if (std::ranges::all_of(events.histories, [](const AgentHistory& history) { return history.problem.empty(); }))
        names.emplace_back("git");
    if (std::ranges::count(events.risks, "worktree/unread", &Finding::kind) +
            std::ranges::count(events.risks, "not-reviewed", &Finding::kind) ==
        0)
        append(names, Strings{"worktrees", "beside"});
    for (const auto& name : names) {
        try {
            remove_tree(run.folder() / name);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): a file of root's in there costs only disk space
        }
    }
}

/// The copy is about to go, and `apply` takes from here what no snapshot holds.
void keep_unstored_files(const Repository& repository, const Run& run)
{
    const Mover mover(repository, run.copy_folder());
    for (const auto& change : run.changes())
        if (const auto& entry = change.after; entry && (entry->has_content() || entry->is_opaque()) &&
                                              !entry->is_stored() && mover.find({.path = entry->path}))
            mover.move({.path = entry->path}, {run.record.folder() + "/kept", entry->path});
}

/// Where git cannot say what is ignored, all that is new is shown, and kept out of the objects.
View classify_or_show_all(const Repository& repository, const SurveyOptions& options, View listing, RunEvents& events)
{
    try {
        return classify(repository, options, std::move(listing));
    } catch (const Error& failure) {
        events.risks.push_back({"not-reviewed", "the ignore rules", {failure.what()}});
    }
    listing = list_files(repository, options);
    reuse_unchanged(listing, *options.base);
    for (auto& entry : listing.entries) {
        const auto* old = options.base->find(entry.path);
        entry.status = old != nullptr ? old->status : Entry::Status::newly_ignored;
        entry.flags |= old != nullptr ? old->flags & (Entry::secret | Entry::filtered | Entry::nested) : 0;
    }
    return listing;
}

/// Adds the last step, and to the events and the review what only the steps know of.
void end_timeline(const Repository& repository, const RunInputs& inputs, const Run& run, RunEvents& events,
                  Review& review)
{
    const bool has_steps = Timeline(run).count() > 0;
    if (!inputs.settings.run.steps || (!has_steps && review.files.empty() && events.histories.empty()))
        return;
    std::vector<Finding> found;
    try {
        // After a crash the review has them already, and so they are not found again.
        found = passing_findings(run, review);
        StepTaker(repository, inputs, run).take_last(run.progress().label, review);
    } catch (const std::exception& failure) {
        found.push_back({"not-reviewed", "the steps", {failure.what()}, false});
    }
    if (found.empty())
        return;
    append(events.risks, found);
    run.save(events);
    append(review.audit.risks, found);
    std::ranges::stable_sort(review.audit.risks, std::greater{}, &Finding::is_serious);
    save_json(run.review_file(), review);
}

} // namespace

Review finish_run(const Repository& repository, Journal& journal, const RunInputs& inputs, Run& run, RunEvents events,
                  User& user)
{
    fs::remove(reserve_file(run));
    const auto no_more_steps = Timeline(run).lock();
    run.record.applies = journal.find(run.record.id).value().record.applies;
    if (!run.has_view("after")) {
        const auto setup = run.setup();
        const auto earlier = run.events();
        events.set_aside = earlier.set_aside;
        std::ranges::copy_if(earlier.risks, std::back_inserter(events.risks), [](const Finding& risk) {
            return risk.family() == "set-aside" || risk.family() == "foreign-owner";
        });

        user.working_on("reading the work tree");
        const SurveyOptions options{run.tree(repository), inputs.settings.snapshot, &run.before()};
        ::chmod(options.tree.c_str(), setup.root_permissions);
        remove_mount_points(options.tree, setup.mount_points, run.record.is_isolated);
        auto listing = reclaim_tree(repository, run, options, events);
        if (park_worktrees(repository, run, events))
            listing = list_files(repository, options);
        if (set_aside_plants(repository, run, options.tree, listing, events))
            listing = list_files(repository, options);
        listing = classify_or_show_all(repository, options, std::move(listing), events);

        user.working_on("importing the agent's commits");
        import_histories(repository, run, setup, events);
        record_worktrees(repository, inputs.settings, run, events);
        note_mask_edits(run, setup, events);
        run.save(events);
        take_snapshot(repository, journal, inputs, run, "after", std::move(listing), user);
    }
    events = run.events();
    if (run.record.is_isolated) {
        keep_unstored_files(repository, run);
        SpareCopy::keep(repository, run.copy_folder(), run.view_file("before"), run.changes());
    }
    remove_leftovers(run, events);
    if (events.top_history() != nullptr && !run.has_view("own"))
        tell_users_work_apart(repository, journal, run);
    auto review = make_review(repository, inputs, run, user);
    end_timeline(repository, inputs, run, events, review);
    run.record.changed_files = review.files.size();
    run.record.has_worktrees = !events.worktrees.empty();
    run.record.is_empty = !run.record.has_worktrees && review.files.empty() && events.histories.empty() &&
                          events.risks.empty() && run.changes().empty();
    if (run.record.is_empty)
        drop_snapshot_commits(repository, run);
    return review;
}

} // namespace git_sandbox
