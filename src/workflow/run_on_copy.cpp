#include "git_sandbox/workflow/run_on_copy.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/repo/commit_tree.hpp"
#include "git_sandbox/repo/git_exits.hpp"
#include "git_sandbox/workflow/tree_view.hpp"

#include <future>

namespace git_sandbox {

namespace {

/// A container on a throwaway copy of a run's result. Nothing that it does is kept, but for the volumes.
class ResultCopy {
public:
    ResultCopy(Workspace& workspace, const Run& run, Snapshot result, const fs::path& index_file = {})
        : sandbox_(Sandbox::prepare(workspace.settings(), nullptr, workspace.user)), scratch_(run.folder())
    {
        Masks masks;
        const auto masked = run.setup().masked;
        for (std::size_t i = 0; i < masked.size(); ++i)
            if (parent_folder(masked[i]).empty() || result.find(parent_folder(masked[i])) != nullptr)
                masks[masked[i]] = read_file(original_mask_file(run.folder(), i)).value_or("");
        // Secrets that no mask was made for, as in a `snapshot` run, stay out altogether.
        if (workspace.settings().secrets.mode != SecretsMode::warn)
            std::erase_if(result.entries, [&](const Entry& entry) {
                const auto* old = run.before().find(entry.path);
                return entry.standing != Entry::Standing::tracked && old != nullptr && old->has(Entry::secret);
            });
        // An isolated run's snapshots lack the dependency folders, which are the same volumes here.
        for (const auto& point : run.setup().mount_points)
            if (const std::string path(trim(point, "/"));
                point.ends_with('/') && file_name(path) != ".git" && result.find(path) == nullptr &&
                (parent_folder(path).empty() || result.find(parent_folder(path)) != nullptr))
                result =
                    with_changes(std::move(result), {{std::nullopt, Entry{.path = path,
                                                                          .kind = Entry::Kind::closed_folder,
                                                                          .standing = Entry::Standing::generated}}});

        workspace.user.working_on("copying the result");
        const auto tree = scratch_.path() / "tree";
        copy_tree(workspace.repository, result, masks, tree);
        const auto view = TreeView::build(workspace, sandbox_, result, masks,
                                          {.tree = tree, .folder = scratch_.path(), .index_file = index_file});
        view.make_mount_points(tree);
        launch = {.spec = sandbox_.spec("check", scratch_.path() / "in"),
                  .inbox = scratch_.path() / "in",
                  .streams = {nothing_.get(), STDERR_FILENO, STDERR_FILENO}};
        append(launch.spec.mounts, view.mounts);
        place_in_tree(workspace, "", launch.spec);
        launch.reason_to_stop = [limit = workspace.settings().run.timeout.count(), started = unix_time()] {
            return limit > 0 && unix_time() - started > limit ? "the timeout was reached" : "";
        };
    }

    int run(Workspace& workspace)
    {
        auto& user = workspace.user;
        auto turn = wait_for_turn_with_volumes(workspace);
        launch.on_start = [&] { turn.reset(); };
        // The output is that of the agent's code, and must not drive the terminal.
        Pipe output;
        launch.streams.output = launch.streams.errors = output.write_end.get();
        [[maybe_unused]] const auto shown =
            std::async(std::launch::async, [&] { user.show_output(output.read_end.get()); });
        const auto closing = std::move(output.write_end);
        const auto result = run_container(sandbox_, launch);
        for (const auto& note : result.notes)
            user.warn(note, "");
        return result.exit_code;
    }

    fs::path git_dir() const { return private_git_dir(scratch_.path(), 0); }

    Launch launch;

private:
    Sandbox sandbox_;
    TempFolder scratch_;
    Fd nothing_ = open_file("/dev/null", O_RDONLY);
};

/// $1 is the hooks' folder and $2 the message file. Git skips a hook that is missing.
constexpr const char* hook_script =
    R"(hooks=$1; run() { git -c core.hooksPath="$hooks" hook run --ignore-missing "$@"; }
run pre-commit && run prepare-commit-msg -- "$2" message && run commit-msg -- "$2")";

bool has_commit_hooks(const fs::path& folder)
{
    return std::ranges::any_of(Strings{"pre-commit", "prepare-commit-msg", "commit-msg"},
                               [&](const auto& name) { return ::access((folder / name).c_str(), X_OK) == 0; });
}

} // namespace

int test_result(Workspace& workspace, Run& run, const std::string& command)
{
    workspace.user.tell("test", command);
    ResultCopy copy(workspace, run, run.result());
    copy.launch.spec.command = {"sh", "-c", command};
    auto review = run.review();
    review.test_command = command;
    review.test_status = copy.run(workspace);
    run.save(review);
    return review.test_status;
}

std::string run_commit_hooks(Workspace& workspace, const Run& run, const PendingCommit& commit)
{
    const auto& git = workspace.repository.git();
    const auto place = workspace.settings().commit_hooks;
    const auto hooks = hooks_folder(git, git.config());
    if (place == HookPlace::none || !has_commit_hooks(hooks))
        return commit.message;

    workspace.user.tell("hooks", place == HookPlace::host ? "running on the host" : "running in a sandbox");
    const TempFolder scratch(run.folder());
    const auto staged = with_index_of(git, commit.tree, scratch.path() / "index");
    const auto run_with_message = [&](const fs::path& folder, const std::function<int()>& run_hooks) {
        write_file(folder / "COMMIT_EDITMSG", commit.message);
        if (run_hooks() != 0)
            throw Error(
                "a commit hook failed, and nothing was committed",
                "fix what it found; or choose where hooks run with `git sandbox commit --hooks host` or `--hooks none`");
        const auto file = open_regular_beneath(open_file(folder, O_RDONLY).get(), "COMMIT_EDITMSG");
        return file && status_of(file.get()).st_size < (1 << 20) ? read_all(file.get()) : commit.message;
    };
    if (place == HookPlace::host) {
        auto command = staged.command_with_hooks({});
        command.arguments = {"sh", "-c", hook_script, "sh", hooks, scratch.path() / "COMMIT_EDITMSG"};
        return run_with_message(scratch.path(), [&] { return run_attached(command, {.output = STDERR_FILENO}); });
    }

    auto result = run.result();
    auto& top = result.repositories.front();
    top.head = commit.parent;
    if (top.head && !top.head_ref.empty())
        top.refs[top.head_ref] = top.head;
    ResultCopy copy(workspace, run, std::move(result), staged.index_file);
    const auto inside = relative_within(hooks, git.work_tree);
    const bool is_in_tree = inside && !is_within(*inside, ".git");
    if (!is_in_tree)
        fs::copy(hooks, copy.git_dir() / "hooks", fs::copy_options::recursive | fs::copy_options::overwrite_existing);
    copy.launch.spec.command = {"sh",
                                "-c",
                                hook_script,
                                "sh",
                                is_in_tree ? hooks : git.work_tree / ".git/hooks",
                                git.work_tree / ".git/COMMIT_EDITMSG"};
    return run_with_message(copy.git_dir(), [&] { return copy.run(workspace); });
}

} // namespace git_sandbox
