#include "git_sandbox/run/run_on_copy.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/git/hooks.hpp"
#include "git_sandbox/review/review.hpp"
#include "git_sandbox/run/mounts.hpp"
#include "project_launch.hpp"
#include "tools.hpp"

#include <future>

namespace git_sandbox {

namespace {

/// The very image that the run had, for as long as the engine has it.
Settings with_image_of(const Run& run, Settings settings)
{
    if (const auto image = run.setup().image;
        settings.container.image.empty() && Engine::find(settings.container.engine).images.contains(image))
        settings.container.image = image;
    return settings;
}

/// A container on a throwaway copy of a run's result. Nothing that it does is kept, but in the home directory.
class ResultCopy {
public:
    ResultCopy(const Repository& repository, const RunInputs& inputs, const Run& run, View result, User& user,
               const fs::path& index_file = {})
        : backend_(Backend::prepare(with_image_of(run, inputs.settings), nullptr, user)), scratch_(run.folder()),
          volumes_(Identity::of(repository), inputs.settings.container.shared_volumes),
          owner_(fmt::format("{}-{}", run.record.id, short_hash(scratch_.path().string())))
    {
        // The tool store goes by the settings as the run had them.
        backend_.settings.container.image = inputs.settings.container.image;
        Masks masks;
        const auto masked = run.setup().masked;
        for (std::size_t i = 0; i < masked.size(); ++i)
            if (parent_folder(masked[i]).empty() || result.find(parent_folder(masked[i])) != nullptr)
                masks[masked[i]] = read_file(original_mask_file(run.folder(), i)).value_or("");
        // Secrets that no mask was made for, as in a `snapshot` run, stay out altogether.
        if (inputs.settings.secrets.mode != SecretsMode::warn)
            std::erase_if(result.entries, [&](const Entry& entry) {
                const auto* old = run.before().find(entry.path);
                return entry.status != Entry::Status::tracked && old != nullptr && old->has(Entry::secret);
            });
        // An isolated run's snapshots lack the dependency folders, which are copies of its volumes here.
        for (const auto& point : run.setup().mount_points)
            if (const std::string path(trim(point, "/"));
                point.ends_with('/') && file_name(path) != ".git" && result.find(path) == nullptr &&
                (parent_folder(path).empty() || result.find(parent_folder(path)) != nullptr))
                result = with_changes(std::move(result), {{std::nullopt, Entry{.path = path,
                                                                               .kind = Entry::Kind::closed_folder,
                                                                               .status = Entry::Status::generated}}});

        user.working_on("copying the result");
        const auto tree = scratch_.path() / "tree";
        copy_without_masked(repository, result, masks, tree);
        const bool has_own_installs = run.record.is_isolated && run.record.state == RunState::undecided;
        const auto mounts =
            TreeMounts::plan(repository, backend_, result, masks,
                             {.tree = tree,
                              .folder = scratch_.path(),
                              .index_file = index_file,
                              .owners = {owner_, has_own_installs ? std::to_string(run.record.id) : ""}});
        mounts.make_mount_points(tree);
        prepare_services(backend_, user);
        // From the files as they were, since the agent has had the others.
        const auto read = [&](const Entry& entry) { return entry.is_stored() ? repository.read(entry) : ""; };
        const auto provided =
            provide_tools(backend_, run.before(), run.setup().start_folder, read, Backend::Build::if_missing, user);
        launch = project_launch(repository, backend_, mounts, {"check", scratch_.path() / "in", "", provided.tools});
        launch.streams.input = nothing_.get();
        user.working_on("");
    }

    /// The output is that of the agent's code, and must not drive the terminal. So `take_output` reads it.
    int run(User& user, const std::function<void(int)>& take_output)
    {
        Pipe output;
        launch.streams.output = launch.streams.errors = output.write_end.get();
        [[maybe_unused]] const auto shown = std::async(std::launch::async, [&] { take_output(output.read_end.get()); });
        const auto closing = std::move(output.write_end);
        const auto outcome = run_container(backend_, launch);
        volumes_.remove_copies(backend_.engine, [&](const std::string& owner) { return owner == owner_; });
        for (const auto& note : outcome.notes)
            user.note(note);
        return outcome.exit_code;
    }

    fs::path git_dir() const { return private_git_dir(scratch_.path(), 0); }

    Launch launch;

private:
    Backend backend_;
    TempFolder scratch_;
    Volumes volumes_;
    std::string owner_;
    Fd nothing_ = open_file("/dev/null", O_RDONLY);
};

/// Of a long one, the end.
void store_output(int output, const fs::path& file, User& user)
{
    constexpr std::size_t most = std::size_t{16} << 20U;
    std::string text;
    read_blocks(output, [&](std::string_view block) {
        if ((text += block).size() > 2 * most)
            text.replace(0, text.size() - most, "(the start is left out)\n");
        if (const auto recent = split(block, "\r\n"); !recent.empty())
            user.working_on(printable_output(recent.back().substr(0, 400), Colours::drop));
    });
    write_file(file, text);
}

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

Review test_result(const Repository& repository, const RunInputs& inputs, const Run& run, const std::string& command,
                   User& user)
{
    auto review = review_of(repository, inputs, run, user);
    user.tell("test", command);
    ResultCopy copy(repository, inputs, run, run.result(), user);
    copy.launch.spec.command = {"sh", "-c", command};
    review.test_command = command;
    review.test_status = copy.run(user, [&](int output) { store_output(output, run.test_output_file(), user); });
    user.working_on("");
    if (review.test_status != 0)
        user.show_output(open_file(run.test_output_file(), O_RDONLY).get());
    save_json(run.review_file(), review);
    return review;
}

std::string run_commit_hooks(const Repository& repository, const RunInputs& inputs, const Run& run,
                             const PendingCommit& commit, User& user)
{
    const auto& git = repository.git();
    const auto place = inputs.settings.commit_hooks;
    const auto hooks = hooks_folder(git, git.config());
    if (place == HookPlace::none || !has_commit_hooks(hooks))
        return commit.message;

    user.tell("hooks", place == HookPlace::host ? "running on the host" : "running in a sandbox");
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
    if (top.head != commit.parent)
        top.unfinished = {};
    top.head = commit.parent;
    if (top.head && !top.head_ref.empty())
        top.refs[top.head_ref] = top.head;
    ResultCopy copy(repository, inputs, run, std::move(result), user, staged.index_file);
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
    return run_with_message(copy.git_dir(),
                            [&] { return copy.run(user, [&](int output) { user.show_output(output); }); });
}

} // namespace git_sandbox
