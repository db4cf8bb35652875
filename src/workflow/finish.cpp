#include "git_sandbox/workflow/finish.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/workflow/review.hpp"
#include "git_sandbox/workflow/set_aside.hpp"
#include "git_sandbox/workflow/tree_view.hpp"
#include "reclaim.hpp"

namespace git_sandbox {

namespace {

void note_mask_edits(const Run& run, const RunSetup& setup, RunEvents& events)
{
    for (std::size_t i = 0; i < setup.masked.size(); ++i) {
        ::chmod(mask_file(run.folder(), i).c_str(), 0600);
        const auto edited = mask_file(run.folder(), i);
        const auto original = original_mask_file(run.folder(), i);
        if (identity_of(edited).size != identity_of(original).size || read_file(edited) != read_file(original))
            events.risks.push_back(
                {setup.masked[i], "mask-edited",
                 fmt::format(
                     "the agent edited its mask, and your file is unchanged; `git sandbox diff {} --ignored` shows the edit",
                     run.record.id),
                 false});
    }
}

void import_histories(const Workspace& workspace, const Run& run, const RunSetup& setup, RunEvents& events)
{
    const auto& repositories = run.before().repositories;
    for (std::size_t i = 0; i < repositories.size(); ++i) {
        const auto& state = repositories[i];
        const auto git = workspace.repository.git_at(state.prefix);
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
                {join_path(state.prefix, ".git"), "commits-withheld",
                 fmt::format("the agent's commits were not imported: {}. Its git directory is kept in {}",
                             history->problem, options.private_git_dir.string())});
        events.histories.push_back(std::move(*history));
    }
}

void remove_leftovers(const Run& run, const RunEvents& events)
{
    Strings names{"in", "tree", "stop", "allowed"};
    if (std::ranges::all_of(events.histories, [](const AgentHistory& history) { return history.problem.empty(); }))
        names.emplace_back("git");
    for (const auto& name : names) {
        try {
            remove_tree(run.folder() / name);
        } catch (const Error&) { // NOLINT(bugprone-empty-catch): a file of root's in there costs only disk space
        }
    }
}

} // namespace

RunState record_result(Workspace& workspace, Run& run, RunEvents events)
{
    workspace.settle_on(run);
    const auto setup = run.setup();
    if (!run.has_snapshot("after")) {
        const auto earlier = run.events();
        events.set_aside = earlier.set_aside;
        std::ranges::copy_if(earlier.risks, std::back_inserter(events.risks),
                             [](const Risk& risk) { return risk.kind == "set-aside" || risk.kind == "foreign-owner"; });

        const auto tree = run.record.is_isolated ? run.copy_folder() : workspace.repository.root();
        ::chmod(tree.c_str(), setup.root_permissions);
        remove_mount_points(tree, setup.mount_points, run.record.is_isolated);
        auto capture = reclaim_tree(workspace, run, tree, events);
        if (set_aside_exits(workspace, run, tree, capture->listing, events))
            capture = std::make_unique<Capture>(workspace, tree, &run.before());
        workspace.user.working_on("importing the agent's commits");
        import_histories(workspace, run, setup, events);
        note_mask_edits(run, setup, events);
        run.save(events);
        capture->store(run, "after");
    } else {
        events = run.events();
    }
    const auto review = review_run(workspace, run);
    remove_leftovers(run, events);
    const bool did_nothing =
        review.files.empty() && run.changes().empty() && events.histories.empty() && events.risks.empty();
    return did_nothing ? RunState::unchanged : RunState::undecided;
}

} // namespace git_sandbox
