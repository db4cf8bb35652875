#include "git_sandbox/run/test_result.hpp"

#include "git_sandbox/review/review.hpp"
#include "git_sandbox/review/worktrees.hpp"
#include "launch/agent_worktrees.hpp"
#include "result_copy.hpp"

namespace git_sandbox {

Review test_result(const Repository& repository, const RunInputs& inputs, const Run& run, const std::string& command,
                   User& user)
{
    auto review = review_of(repository, inputs, run, user);
    // Where all of the changes are in one of the agent's worktrees, that is the result.
    auto worktrees = run.events_of_all().worktrees;
    std::erase_if(worktrees, [&](const AgentWorktree& worktree) {
        return review.files.empty() || std::ranges::any_of(review.files, [&](const FileSummary& file) {
                   return !file.is_ignored && file.worktree != shown_path(repository, worktree);
               });
    });
    user.tell("test", command + (worktrees.size() == 1 ? ", in " + shown_path(repository, worktrees.front()) : ""));
    GitDirOptions git;
    if (worktrees.size() == 1)
        git.add_needs_of(worktrees);
    ResultCopy copy(repository, inputs, run, run.result(), git, user);
    copy.launch.spec.command = {"sh", "-c", command};
    if (worktrees.size() == 1) {
        hand_in_worktrees(repository, worktrees, copy.launch);
        copy.launch.spec.command = {"sh", "-c", R"(cd "$0" && exec sh -c "$1")", worktrees.front().path, command};
    }
    review.test_command = command;
    review.test_status = copy.run_into(run.test_output_file(), user);
    if (review.test_status != 0)
        user.show_output(open_file(run.test_output_file(), O_RDONLY).get());
    save_json(run.review_file(), review);
    return review;
}

} // namespace git_sandbox
