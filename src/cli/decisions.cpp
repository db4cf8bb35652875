#include "decisions.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/temp_folder.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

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
        if (adoption.stashes > 0)
            terminal.say(fmt::format("What the agent stashed is in `git stash list`{}.", place));
    }
}

} // namespace

void decide_commit(Invocation& call, Run& run, CommitOptions options)
{
    if (!options.message)
        options.message = [](const std::string& suggested) { return suggested; };
    const auto committed = commit_run(call.workspace(), run, options);
    auto& terminal = call.terminal;
    tell_adoptions(terminal, committed.adoptions);
    if (!committed.commit)
        terminal.say("Nothing to commit.");
    else
        terminal.say(fmt::format("Committed {} to {}: {} {}", counted(committed.files, "file"), committed.branch,
                                 committed.commit.hex().substr(0, 7),
                                 committed.subject.empty() ? "(the agent's own commits)" : committed.subject));
    if (!committed.left_out.empty())
        terminal.say("Left uncommitted, being ignored, masked or in a nested repository: " +
                     join_some(committed.left_out));
}

void decide_keep(Invocation& call, Run& run)
{
    const auto kept = keep_run(call.workspace(), run);
    tell_adoptions(call.terminal, kept.adoptions);
    if (!kept.files.unrecoverable.empty())
        call.terminal.warn("no snapshot holds these, so they were not applied: " + join_some(kept.files.unrecoverable),
                           "");
    call.terminal.say(fmt::format("{0}. `git sandbox commit {1}` commits it, and `git sandbox revert {1}` undoes it.",
                                  run.record.is_isolated ? "Applied " + counted(kept.files.files, "file") : "Kept",
                                  run.record.id));
}

void tell_reverted(Invocation& call, const Restored& restored)
{
    if (!restored.unrecoverable.empty())
        call.terminal.warn("no snapshot holds these, so they are not back: " + join_some(restored.unrecoverable),
                           "build output can be rebuilt; for large ignored files, raise snapshot.ignored_limit");
    if (restored.branch_stays)
        call.terminal.warn("the branch was left as it is, since the run's commit has been pushed or built upon",
                           "the files are reverted as uncommitted changes");
    if (restored.undo_run == 0)
        call.terminal.say(fmt::format("Dropped {}. Your work tree was not touched.", counted(restored.files, "file")));
    else
        call.terminal.say(fmt::format("Reverted {}. `git sandbox revert {}` undoes this.",
                                      counted(restored.files, "file"), restored.undo_run));
}

void decide_revert(Invocation& call, Run& run, const Strings& paths)
{
    tell_reverted(call, paths.empty() ? revert_run(call.workspace(), run) : revert_paths(call.workspace(), run, paths));
}

std::string edit_message(Invocation& call, const Run& run, const std::string& suggested)
{
    const auto& git = call.workspace().repository.git();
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

} // namespace git_sandbox
