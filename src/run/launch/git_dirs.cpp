#include "git_dirs.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/git/private_git_dir.hpp"
#include "git_sandbox/run/commit_hooks.hpp"

namespace git_sandbox {
namespace {

/// So many take seconds to hash.
constexpr std::size_t many_files = 5000;

/// Only those of the files that are checked out, which the scan has seen. Git LFS looks for them beside each alternate.
void add_lfs_objects(const Git& git, const fs::path& folder)
{
    const auto listed =
        fs::exists(git.common_dir / "lfs/objects") ? git.ask({"lfs", "ls-files", "--long"}).value_or("") : "";
    for (const auto line : lines(listed)) {
        const auto [id, rest] = cut(line, " ");
        const auto name =
            fs::path("lfs/objects") / id.substr(0, 2) / id.substr(std::min<std::size_t>(id.size(), 2), 2) / id;
        if (rest.starts_with('*') && fs::is_regular_file(git.common_dir / name) && !fs::exists(folder / name))
            link_or_copy(git.common_dir / name, folder / name);
    }
}

void tell_about_history(const ScannedHistory::Given& given, const std::string& prefix, User& user)
{
    std::set<std::string> secrets;
    std::map<std::string, std::string> commits;
    Strings large;
    for (const auto& blob : given.hidden) {
        secrets.insert(blob.content_keys.begin(), blob.content_keys.end());
        if (blob.content_keys.empty())
            large.push_back(join_path(prefix, blob.path));
        else
            commits.emplace(join_path(prefix, blob.path), blob.commit.substr(0, 7));
    }
    Strings places;
    for (const auto& [path, commit] : commits)
        places.push_back(fmt::format("{}:{}", commit, path));
    sort_unique(large);
    if (!places.empty())
        user.tell_once(
            "history",
            fmt::format(
                "{} hidden from the agent, and so it gets no login for your remotes: {} (see `git sandbox scan --history`)",
                counted(secrets.size(), "secret"), join_some(places)));
    if (!large.empty())
        user.tell_once("history", "old versions that are too large to scan are hidden: " + join_some(large));
    if (!given.is_complete)
        user.tell("history",
                  fmt::format("the agent gets only the recent commits{}; older ones are being scanned for later runs",
                              prefix.empty() ? "" : " of " + prefix));
}

/// Git lets the objects be missing that such a pack names.
void mark_as_partial(const fs::path& objects)
{
    for (const auto& name : list_folder(open_file(objects / "pack", O_RDONLY | O_DIRECTORY).get()))
        if (name.ends_with(".pack"))
            write_file((objects / "pack" / name).replace_extension("promisor"), "");
}

} // namespace

void GitDirOptions::add_needs_of(const std::vector<AgentWorktree>& worktrees)
{
    for (const auto& worktree : worktrees)
        append(needed[""], Strings{worktree.head, worktree.tree});
}

GitDirs::GitDirs(const Repository& repository, const RunInputs& inputs, const Engine& engine, const View& view,
                 const Masks& masks, const fs::path& folder, const GitDirOptions& options, User& user)
{
    const auto& settings = inputs.settings;
    for (std::size_t i = 0; i < view.repositories.size(); ++i) {
        const auto& state = view.repositories[i];
        auto git = repository.git_at(state.prefix);
        if (!git)
            throw Error(fmt::format("{} is no longer a repository", state.prefix), "run the command again");
        if (options.resets_index)
            git = with_index_of(*git, state.head, folder / "index");
        else if (i == 0 && !options.index.empty())
            git = git->with_index(options.index);
        const auto config = git->config();
        const auto inside =
            fmt::format("{}/{}{}", borrowed_path, options.slot == 0 ? "" : fmt::format("with-{}-", options.slot), i);
        PrivateGitOptions own{private_git_dir(folder, i), inside + "/objects"};
        for (const auto& mask : masks)
            if (view.repository_of(mask.first).prefix == state.prefix)
                own.hidden.emplace_back(trim(std::string_view(mask.first).substr(state.prefix.size()), "/"));

        const fs::path objects = own.folder.string() + ".borrowed/objects";
        fs::create_directories(objects / "pack");
        if (!options.is_dry) {
            user.working_on("scanning history");
            const auto needed = options.needed.find(state.prefix);
            const auto& history = histories_.emplace_back(
                *git, inputs.scanner(), state,
                ScannedHistory::Options{repository.sandbox_folder() / "history" / short_hash(state.prefix),
                                        needed != options.needed.end() ? needed->second : Strings{}, &view,
                                        hides_history(settings)});
            auto given = history.give(state, objects, engine.sees_our_files ? 0 : settings.container.remote_commits);
            tell_about_history(given, state.prefix, user);
            own.history = std::move(given.history);
            borrowed.has_hidden_secrets |= std::ranges::any_of(given.hidden, [](const HiddenBlob& blob) {
                return !blob.content_keys.empty() && !blob.commit.empty();
            });
            if (engine.sees_our_files || settings.container.remote_commits == 0)
                add_lfs_objects(*git, objects.parent_path());
        }
        if (std::ranges::any_of(config, [](const Git::Setting& setting) {
                return setting.key.ends_with(".promisor") || setting.key == "extensions.partialclone";
            }))
            mark_as_partial(objects);
        borrowed.mounts.push_back({Mount::Kind::read_only, objects.parent_path(), inside});

        make_private_git_dir(*git, state, config, own);
        // The copy's files have the sizes and times that the index knows, and other inodes.
        if (state.index->size() > many_files) {
            add_setting(own.folder, "core.checkstat", "minimal");
            add_setting(own.folder, "core.trustctime", "false");
        }
        if (i == 0 && !options.hooks_path.empty() &&
            std::ranges::count(config, "core.hookspath", &Git::Setting::key) == 0 && !has_commit_hooks(*git))
            add_setting(own.folder, "core.hookspath", options.hooks_path);
        if (settings.commit_hooks == HookPlace::sandbox)
            hand_in_hooks(*git, config, inputs.scanner(), own.folder, options.more_hooks);
    }
}

} // namespace git_sandbox
