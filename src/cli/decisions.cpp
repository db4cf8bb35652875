#include "decisions.hpp"

#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/decide/revert.hpp"
#include "git_sandbox/run/installs.hpp"
#include "git_sandbox/run/run_on_copy.hpp"
#include "review_text.hpp"

namespace git_sandbox {

namespace {

using Kind = Operation::Kind;

void tell_adoptions(Terminal& terminal, const std::map<std::string, Adoption>& adoptions)
{
    for (const auto& [prefix, adoption] : adoptions) {
        const auto place = prefix.empty() ? "" : " in " + prefix;
        if (!adoption.branches_set.empty())
            terminal.say(fmt::format("The agent's commits are on {}{}.", join_some(adoption.branches_set, 10), place));
        for (const auto& [name, spare] : adoption.renamed)
            terminal.say(fmt::format("Your {} was left as it is; the agent's version is {}{}.", name, spare, place));
        if (!adoption.switched_to.empty())
            terminal.say(fmt::format("Switched to {}{}, where the agent ended.", adoption.switched_to, place));
        if (!adoption.concluded.empty())
            terminal.say(fmt::format("The {} is over{}.", adoption.concluded, place));
        if (adoption.stashes > 0)
            terminal.say(fmt::format("What the agent stashed is in `git stash list`{}.", place));
    }
}

std::string edit_message(Invocation& call, const Run& run, const std::string& suggested)
{
    const auto& git = call.repository().git();
    const auto editor = git.ask({"var", "GIT_EDITOR"});
    if (!Terminal::is_interactive() || !editor)
        return suggested;
    const TempFolder folder(run.folder());
    const auto file = folder.path() / "COMMIT_EDITMSG";
    write_file(
        file,
        fmt::format(
            "{}\n# The message for run {}. Lines that start with '#' are dropped, and an empty message stops the commit.\n",
            suggested, run.record.id));
    call.terminal.working_on("");
    // The editor is a shell command of the user's, and git starts it the same way.
    if (run_attached({.arguments = {"sh", "-c", *editor + " \"$@\"", *editor, file}, .folder = git.work_tree},
                     {.output = STDERR_FILENO}) != 0)
        throw Error(fmt::format("the editor, {}, failed", *editor), "give the message with `git sandbox commit -m`");
    return git.run({"-c", "core.commentChar=#", "stripspace", "--strip-comments"},
                   decode_text(read_file(file).value_or("")));
}

void tell_decided(Invocation& call, const Transaction& transaction, const Decided& decided)
{
    auto& terminal = call.terminal;
    const auto id = transaction.run.record.id;
    const auto warn_of = [&](const Strings& names, const char* text, const std::string& hint) {
        if (!names.empty())
            terminal.warn(fmt::format("{}: {}", text, join_some(names, 10)), hint);
    };
    const auto& files = decided.files;
    warn_of(files.unrecoverable, "no snapshot holds these, so they are not back",
            "for large ignored files, raise snapshot.ignored_limit");
    warn_of(files.unchecked, "these were moved back, and no snapshot holds them to check them against", "");
    const bool reverts = transaction.operation.undoes == 0 && transaction.operation.kind == Kind::revert;
    warn_of(files.left_alone, "these ignored files are open on the host or have changed since, and are left alone",
            reverts ? fmt::format("`git sandbox revert {} -- PATH` puts one back anyway", id) : "");
    warn_of(decided.refs_stayed, "the branch was left as it is, since the run's commit has been pushed or built upon",
            "the files are reverted as uncommitted changes");
    warn_of(decided.inseparable,
            "the branches were left as they are, since the agent's commits hold your own uncommitted work",
            fmt::format("`git sandbox commit {} --include-mine` commits both", id));
    if (!decided.taken_out.empty())
        terminal.say("Your own uncommitted work was taken out of the agent's commits: " +
                     join_some(decided.taken_out, 10) + ".");
    tell_adoptions(terminal, decided.adoptions);
    if (const auto& unfinished = decided.unfinished; !unfinished.files.empty())
        terminal.say(
            fmt::format("What the agent resolved is staged, with {} left in conflict. `git {} --continue` goes on.",
                        counted(unfinished.conflicts.size(), "file"), unfinished.command()));
    if (!decided.refs_taken_back.empty())
        terminal.say(fmt::format("Refs are as they were: {}. Their commits stay under refs/sandbox/{}.",
                                 join_some(decided.refs_taken_back, 10), id));

    const auto kind = transaction.operation.kind;
    const bool brings_in =
        (kind == Kind::keep || kind == Kind::commit) && transaction.run.record.state == RunState::undecided;
    if (const auto folders = brings_in || (reverts && transaction.run.record.is_in_tree)
                                 ? installs_changed_by(transaction.run)
                                 : Strings{};
        !folders.empty())
        terminal.say(fmt::format("{}: {}.",
                                 brings_in
                                     ? "What the run installed stays in the sandbox, so install on the host too"
                                     : "The sandbox keeps what the run installed, so install again in the next run",
                                 join_some(folders)));

    std::uint64_t kept = 0;
    for (const auto& step : files.steps)
        kept += step.before && step.before->has_content() ? step.before->identity.size : 0;
    if (const auto folder = call.repository().sandbox_folder() / transaction.operation.folder() / "kept";
        fs::exists(folder) && kept > fs::space(folder).available / 10)
        terminal.warn(
            fmt::format("what was removed still takes up to {} of the disk, so that this can be undone",
                        format_size(kept)),
            fmt::format("`git sandbox gc --days 0` frees it, and so does removing {}", shell_quote(folder.string())));
    if (!files.damaged.empty())
        throw Error("the stored copy of these is damaged or gone, so they are not back: " +
                        join_some(files.damaged, 10),
                    "all else was done, and `git sandbox undo` takes that back");
}

} // namespace

void decide_commit(Invocation& call, const Run& run, const CommitOptions& options,
                   const std::optional<std::string>& message, bool edits)
{
    auto& terminal = call.terminal;
    Transaction transaction(call.repository(), call.journal(), terminal, run.record.id,
                            options.branch.empty() ? Kind::commit : Kind::branch, "commit");
    auto plan = plan_commit(transaction, call.inputs(), options);
    // An editor, a hook or a signing program may want the terminal from here on.
    terminal.working_on("");
    if (plan.is_needed) {
        const auto written = message ? *message : edits ? edit_message(call, run, plan.message) : plan.message;
        plan.message = run_commit_hooks(call.repository(), call.inputs(), transaction.run,
                                        {plan.tree, plan.parents.front(), written}, terminal);
    }
    const auto committed = commit_run(transaction, call.inputs(), plan);
    tell_decided(call, transaction, committed);
    if (!committed.commit)
        terminal.say("Nothing to commit.");
    else
        terminal.say(fmt::format("Committed {} to {}: {} {}", counted(plan.files, "file"), committed.branch,
                                 committed.commit.hex().substr(0, 7),
                                 plan.is_needed ? cut(trim(plan.message), "\n").first : "(the agent's own commits)"));
    if (!plan.left_out.empty())
        terminal.say("Left uncommitted, being ignored, masked, in a nested repository or mixed with your own work: " +
                     join_some(plan.left_out));
}

void decide_keep(Invocation& call, const Run& run)
{
    Transaction transaction(call.repository(), call.journal(), call.terminal, run.record.id, Kind::keep,
                            run.record.is_isolated ? "apply" : "keep");
    const bool applies = !transaction.run.record.is_in_tree;
    tell_decided(call, transaction, keep_run(transaction, call.inputs()));
    call.terminal.say(fmt::format("{0}. `git sandbox commit {1}` commits it, and `git sandbox revert {1}` undoes it.",
                                  applies ? "Applied " + counted(transaction.operation.changed_files, "file") : "Kept",
                                  run.record.id));
}

void warn_before_revert(Invocation& call, const Run& run, const Strings& paths)
{
    if (const auto committed = committed_meanwhile(call.repository(), run, paths); !committed.empty())
        call.terminal.warn("a revert also takes out of the work tree what you committed during the run: " +
                               join_some(committed, 10),
                           "your commits stay, and `git restore PATH…` brings their files back");
}

void tell_reverted(Invocation& call, const Transaction& transaction, const Decided& decided, std::size_t undone)
{
    tell_decided(call, transaction, decided);
    const auto missed = decided.files.unrecoverable.size() + decided.files.left_alone.size();
    if (transaction.operation.id == 0)
        call.terminal.say(fmt::format("Dropped {}. Your work tree was not touched.", counted(undone, "file")));
    else
        call.terminal.say(fmt::format(
            "Reverted {}{}. `git sandbox revert {}` undoes this.", counted(transaction.operation.changed_files, "file"),
            missed > 0 ? fmt::format(", and not {} more", missed) : "", transaction.operation.id));
}

void decide_revert(Invocation& call, const Run& run, const Strings& paths)
{
    if (paths.empty() && run.record.is_decision() && run.record.state != RunState::reverted)
        return decide_undo(call, run.record, Kind::revert);
    Transaction transaction(call.repository(), call.journal(), call.terminal, run.record.id,
                            paths.empty() ? Kind::revert : Kind::pick, "revert");
    if (paths.empty() && transaction.run.record.state == RunState::reverted)
        return call.terminal.say(fmt::format("Run {} is already reverted.", run.record.id));
    const auto changes =
        run.record.is_in_tree || paths.empty() ? std::vector<Change>{} : content_changes(run.changes(), true);
    const auto count =
        std::ranges::count_if(changes, [&](const Change& change) { return is_within_any(change.path(), paths); });
    tell_reverted(call, transaction,
                  paths.empty() ? revert_run(transaction, call.inputs())
                                : revert_paths(transaction, call.inputs(), paths),
                  paths.empty() ? run.record.changed_files : static_cast<std::size_t>(count));
}

void decide_undo(Invocation& call, const Operation& decision, Operation::Kind kind)
{
    Transaction transaction(call.repository(), call.journal(), call.terminal, decision.run, kind, Json(kind));
    call.use_inputs_of(transaction.run);
    const auto decided = undo_decision(transaction, call.inputs(), decision);
    if (kind == Kind::revert)
        return tell_reverted(call, transaction, decided, 0);
    tell_decided(call, transaction, decided);
    call.terminal.say(fmt::format("Undid the {} of run {}, which is now {}.", decision.agent, decision.run,
                                  state_name(call.journal().find(decision.run).value().record)));
}

} // namespace git_sandbox
