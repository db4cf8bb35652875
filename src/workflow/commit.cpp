#include "git_sandbox/workflow/commit.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/repo/commit_tree.hpp"
#include "git_sandbox/workflow/capture.hpp"
#include "git_sandbox/workflow/review.hpp"
#include "git_sandbox/workflow/run_on_copy.hpp"
#include "git_steps.hpp"

namespace git_sandbox {

namespace {

/// Where the commit goes, given what the agent and the user have each done to history since the run began.
struct Placement {
    /// The commit that the run's changes are made to.
    ObjectId base;
    std::vector<ObjectId> parents;
    AdoptHead adoption = AdoptHead::stay;
    bool keeps_commits = false;
};

Placement place(const Git& git, const Run& run, const GitState& now, const AgentHistory* history,
                const CommitOptions& options)
{
    const auto& before = run.before().repositories.front();
    const auto start = !options.branch.empty() && !run.record.is_in_tree ? before.head : now.head;
    if (history == nullptr)
        return {start, {start}};
    const auto tip = ObjectId::from_hex(history->head);
    const bool goes_forward = git.is_ancestor(before.head, tip);
    const bool switched = history->head_ref != before.head_ref && !history->head_ref.empty();
    if (start == tip)
        return {before.head, {tip}, run.record.history_adopted ? AdoptHead::stay : AdoptHead::follow};
    if (options.squash || tip == before.head || (run.record.history_adopted && git.is_ancestor(tip, start)))
        return {start, {start}, goes_forward ? AdoptHead::absorb : AdoptHead::stay};

    const bool user_stayed = start == before.head && (now.head_ref == before.head_ref || !options.branch.empty());
    if (user_stayed && !run.record.history_adopted &&
        (switched ? git.is_ancestor(now.ref(history->head_ref), tip) : goes_forward))
        return {before.head, {tip}, AdoptHead::follow, true};
    if (goes_forward)
        return {start, {start, tip}, AdoptHead::absorb, true};
    return {start, {start}};
}

void require_accepted_secrets(Workspace& workspace, const Run& run, const Placement& placement)
{
    auto secrets = unaccepted_secrets(workspace, run.review());
    std::erase_if(secrets,
                  [&](const AddedSecret& secret) { return !secret.commit.empty() && !placement.keeps_commits; });
    if (secrets.empty())
        return;
    Strings places;
    for (const auto& secret : secrets)
        places.push_back(fmt::format("{}:{} ({})", secret.path, secret.line, secret.rule));
    const auto what =
        fmt::format("run {} added {}: {}", run.record.id, counted(secrets.size(), "secret"), join_some(places, 5));
    if (!workspace.user.confirms(what + ". Accept and commit?"))
        throw Error(
            what,
            fmt::format(
                "drop it with `git sandbox revert {} -- PATH`, or accept a harmless one with `git sandbox scan --accept`",
                run.record.id));
    const auto scanner = make_scanner(workspace);
    for (const auto& secret : secrets)
        scanner->accept(secret.content_key);
}

std::vector<Change> committable_changes(const Workspace& workspace, const Run& run, Strings& left_out)
{
    auto changes = visible_changes(workspace, run, false);
    const auto masked = run.setup().masked;
    std::erase_if(changes, [&](const Change& change) {
        const auto& entry = change.latest();
        const bool stays_out = entry.has(Entry::nested) ||
                               (change.after && entry.standing >= Entry::Standing::newly_ignored) ||
                               has(masked, entry.path);
        if (stays_out)
            left_out.push_back(entry.path);
        return stays_out;
    });
    return changes;
}

/// Submodules that the agent committed in move to its commits.
std::vector<IndexEntry> submodule_moves(const Run& run)
{
    std::vector<IndexEntry> moves;
    for (const auto& history : run.events().histories)
        if (const auto* staged = run.before().repositories.front().staged(history.prefix);
            staged != nullptr && staged->mode == gitlink_mode && !history.head.empty())
            moves.push_back({.path = history.prefix, .id = ObjectId::from_hex(history.head), .mode = gitlink_mode});
    return moves;
}

CommitTree tree_to_commit(const Workspace& workspace, const Run& run, const Placement& placement,
                          std::vector<Change> changes)
{
    const auto& git = workspace.repository.git();
    auto overrides = submodule_moves(run);
    Strings swept_in;
    const auto events = run.events();
    if (const auto* history = events.top_history();
        history != nullptr && has(placement.parents, ObjectId::from_hex(history->head))) {
        // `git commit -a` in the sandbox takes the user's edits along, and a commit on top must not take them out
        // again.
        const auto tip = ObjectId::from_hex(history->head);
        const auto uncommitted = run.setup().uncommitted;
        const auto tip_files = list_tree(git, tip);
        for (const auto& path : git.paths_between(run.before().repositories.front().head, tip)) {
            if (!has(uncommitted, path))
                continue;
            if (placement.keeps_commits)
                swept_in.push_back(path);
            const auto change = std::ranges::find(changes, path, &Change::path);
            const auto* committed = find_by_path(tip_files, path);
            if (change == changes.end())
                overrides.push_back(committed != nullptr ? *committed : IndexEntry{.path = path});
            else if (change->after)
                change->before.reset();
        }
    }
    auto tree = build_commit_tree(workspace.repository, placement.base, changes, overrides);
    append(tree.inseparable, swept_in);
    sort_unique(tree.inseparable);
    return tree;
}

std::string suggested_message(const Run& run, const std::vector<Change>& changes, const Placement& placement)
{
    Strings names;
    for (const auto& change : changes)
        names.push_back(printable(file_name(change.path())).substr(0, 60));
    const auto events = run.events();
    const auto* history = placement.keeps_commits ? nullptr : events.top_history();
    auto message =
        fmt::format("Change {}\n\nMade by {} in git-sandbox run {}.\n",
                    names.empty() ? "submodules" : printable(join_some(names, 2)), run.record.agent, run.record.id);
    for (std::size_t i = history != nullptr ? history->commits.size() : 0; i-- > 0;)
        message += fmt::format("{}* {}\n", i + 1 == history->commits.size() ? "\n" : "",
                               printable(history->commits[i].subject));
    return message;
}

void require_new_branch(const Git& git, const std::string& name)
{
    if (!git.ask({"check-ref-format", "refs/heads/" + name}) || name.starts_with('-'))
        throw Error(fmt::format("`{}` cannot name a branch", name));
    if (git.resolve("refs/heads/" + name))
        throw Error(fmt::format("the branch {} exists already", name), "choose another name");
}

} // namespace

Committed commit_run(Workspace& workspace, Run& run, const CommitOptions& options)
{
    const auto& git = workspace.repository.git();
    const bool onto_head = options.branch.empty();
    if (onto_head && run.record.is_in_tree &&
        (run.record.state == RunState::reverted || run.record.state == RunState::committed))
        throw Error(
            fmt::format("run {} is already {}", run.record.id, Json(run.record.state).get<std::string>()),
            fmt::format("`git sandbox commit {} --branch NAME` puts its result on a new branch", run.record.id));
    if (!onto_head)
        require_new_branch(git, options.branch);
    std::optional<FileLock> tree_lock;
    if (onto_head) {
        tree_lock.emplace(workspace.lock_tree());
        git.require_no_operation_under_way();
    }

    const auto events = run.events();
    const auto placement = place(git, run, GitState::read(git, ""), events.top_history(), options);
    require_accepted_secrets(workspace, run, placement);
    Committed result{.commit = placement.parents.front(),
                     .kept_commits = placement.keeps_commits ? events.top_history()->commits.size() : 0};
    workspace.user.working_on("preparing the commit");
    const auto changes = committable_changes(workspace, run, result.left_out);
    const auto [tree, inseparable] = tree_to_commit(workspace, run, placement, changes);
    if (!inseparable.empty() && !options.include_mine) {
        const auto what =
            fmt::format("the agent's changes cannot be separated from other edits in {}", join_some(inseparable, 10));
        const bool can_hold_both = run.record.is_in_tree || placement.base == run.before().repositories.front().head;
        if (!can_hold_both || !workspace.user.confirms(what + ". Commit both?"))
            throw Error(what, !can_hold_both
                                  ? "put it on a branch with `--branch NAME`, and merge that"
                                  : fmt::format("commit both with `git sandbox commit {} --include-mine`{}",
                                                run.record.id, placement.keeps_commits ? ", or try `--squash`" : ""));
    }

    const auto parent = placement.parents.front();
    result.files = git.paths_between(placement.parents.size() > 1 ? parent : placement.base, tree).size();
    // An editor, a hook or a signing program may want the terminal from here on.
    workspace.user.working_on("");
    const bool needs_commit = placement.parents.size() > 1 || !git.paths_between(parent, tree).empty();
    if (needs_commit) {
        const auto message = run_commit_hooks(
            workspace, run, {tree, parent, options.message(suggested_message(run, changes, placement))});
        if (trim(message).empty())
            throw Error("the commit message is empty, so nothing was committed");
        result.commit = write_user_commit(git, tree, placement.parents, std::string(trim(message)) + "\n");
        result.subject = cut(trim(message), "\n").first;
    }

    if (!onto_head) {
        git.run({"update-ref", "-m", "git sandbox commit", "refs/heads/" + options.branch, result.commit.hex(), ""});
        result.branch = options.branch;
    } else {
        bring_into_tree(workspace, run);
        as_git_step(workspace, run, [&] {
            result.adoptions = adopt_histories(workspace, run, placement.adoption);
            const auto now = GitState::read(git, "");
            if (needs_commit)
                git.run({"update-ref", "-m", "commit: " + result.subject, "HEAD", result.commit.hex(), parent.hex()});
            if (needs_commit)
                advance_index(git, now, parent, result.commit);
            result.branch = now.head_ref.empty() ? "detached HEAD" : cut(now.head_ref, "refs/heads/").second;
        });
    }
    if (!needs_commit && result.kept_commits == 0)
        result.commit = {};
    workspace.runs.end(run, result.commit ? RunState::committed : RunState::kept);
    return result;
}

Strings objections_to_commit(Workspace& workspace, const Run& run)
{
    const auto review = run.review();
    Strings reasons;
    if (run.record.exit_code != 0)
        reasons.push_back(fmt::format("{} exited with status {}", run.record.agent, run.record.exit_code));
    if (std::ranges::any_of(run.events().notes, [](const std::string& note) { return note.starts_with("stopped"); }))
        reasons.emplace_back("the run was stopped");
    if (review.test_status != 0)
        reasons.emplace_back("the tests failed");
    if (!unaccepted_secrets(workspace, review).empty())
        reasons.emplace_back("it added a secret");
    if (review.audit.has_serious())
        reasons.emplace_back("the review has serious findings");
    return reasons;
}

} // namespace git_sandbox
