#include "git_sandbox/run/mounts.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/git/hooks.hpp"
#include "git_sandbox/git/private_git_dir.hpp"
#include "git_sandbox/run/commit_hooks.hpp"
#include "git_sandbox/runtime/host_paths.hpp"
#include "git_sandbox/tree/expected_folders.hpp"

namespace git_sandbox {

namespace {

using Kind = Entry::Kind;

class MountPlanner {
public:
    MountPlanner(const Repository& repository, const Backend& backend, const View& view, const Masks& masks,
                 const MountOptions& options)
        : repository_(repository), backend_(backend), view_(view), masks_(masks), options_(options),
          volumes_(Identity::of(repository), backend.settings.container.shared_volumes)
    {
    }

    TreeMounts build()
    {
        refuse_sensitive_path(repository_.root(), backend_.engine, backend_.settings);
        plan_.mounts.push_back({tree_access(), options_.tree, repository_.root()});
        for (std::size_t i = 0; i < view_.repositories.size(); ++i)
            mount_git_dir(i);
        for (const auto& entry : view_.entries) {
            if (entry.kind == Kind::dot_git && view_.repository(parent_folder(entry.path)) == nullptr)
                make_read_only(entry);
            if (entry.kind == Kind::special && !is_copy())
                hide_socket(entry);
        }
        sort_unique(plan_.guarded);
        for (const auto& path : plan_.guarded)
            if (const auto* entry = view_.find(path);
                entry != nullptr && !masks_.contains(path) && !is_in_guarded_folder(path))
                make_read_only(*entry);
        add_masks();
        if (backend_.engine.sees_our_files) {
            pin_folders();
            mount_dependencies();
        }
        std::ranges::stable_sort(plan_.mounts, {}, [&](const Mount& mount) {
            return std::pair(mount.target != repository_.root(), mount.target);
        });
        append(plan_.mounts, volumes_.standard());
        for (std::size_t slot = 0; const auto& place : Volumes::in_home()) {
            if (!options_.owners.own.empty())
                plan_.slots[slot] = place.target;
            append(plan_.mounts, volumes_.for_installs(slot++, place, options_.owners));
        }
        append(plan_.mounts, extra_mounts(backend_.engine, backend_.settings, repository_.root()));
        mount_folder_above();
        return std::move(plan_);
    }

private:
    bool is_copy() const { return options_.tree != repository_.root(); }

    Mount::Kind tree_access() const { return options_.read_only ? Mount::Kind::read_only : Mount::Kind::read_write; }

    bool is_in_guarded_folder(const std::string& path) const
    {
        return std::ranges::any_of(
            plan_.guarded, [&](const std::string& folder) { return folder != path && is_within(path, folder); });
    }

    void mount_over(const std::string& path, Mount::Kind kind, const fs::path& source)
    {
        plan_.mounts.push_back({kind, source, repository_.root() / path});
        mounted_.insert(path);
        if (!is_copy())
            plan_.watched.emplace_back(
                path,
                (view_.find(path) != nullptr ? view_.find(path)->identity : identity_of(options_.tree / path)).inode);
    }

    void make_read_only(const Entry& entry)
    {
        // An engine would follow a symlink on the host. One that changes is set aside after the run instead.
        const auto status = fs::symlink_status(options_.tree / entry.path);
        const bool can_be_mounted = fs::is_directory(status) || fs::is_regular_file(status);
        if (can_be_mounted && backend_.engine.sees_our_files &&
            (!is_copy() || entry.is_stored() || entry.kind == Kind::folder))
            mount_over(entry.path, Mount::Kind::read_only, options_.tree / entry.path);
    }

    /// A socket in the tree would be a way to a program on the host.
    void hide_socket(const Entry& entry)
    {
        write_file(options_.folder / "empty", "");
        mount_over(entry.path, Mount::Kind::read_only, options_.folder / "empty");
    }

    void mount_git_dir(std::size_t index)
    {
        const auto& state = view_.repositories[index];
        const auto dot_git = join_path(state.prefix, ".git");
        auto git = repository_.git_at(state.prefix);
        if (!git || fs::is_symlink(repository_.root() / dot_git))
            throw Error(fmt::format("{} cannot be mounted over: it is a symlink, or no longer a repository", dot_git),
                        "replace a symlink with a file that says `gitdir: PATH`");
        if (options_.resets_index)
            git = with_index_of(*git, state.head, options_.folder / "index");
        else if (index == 0 && !options_.index.empty())
            git = git->with_index(options_.index);
        const auto config = git->config();
        append(plan_.guarded, paths_git_runs(repository_.root(), *git, config));

        const auto inside = fmt::format("/run/git-sandbox/repositories/{}", index);
        PrivateGitOptions private_options{private_git_dir(options_.folder, index), inside};
        if (!backend_.engine.sees_our_files && !options_.needs_all_objects)
            private_options.recent_commits = backend_.settings.container.remote_commits;
        for (const auto& mask : masks_)
            if (&view_.repository_of(mask.first) == &state)
                private_options.hidden.emplace_back(
                    trim(std::string_view(mask.first).substr(state.prefix.size()), "/"));
        for (const auto& borrowed : make_private_git_dir(*git, state, config, private_options))
            plan_.mounts.push_back({Mount::Kind::read_only, borrowed.source, borrowed.target});
        if (options_.scanner != nullptr && backend_.settings.commit_hooks == HookPlace::sandbox)
            hand_in_hooks(*git, config, *options_.scanner, private_options.folder);

        const bool is_missing = is_copy() || !fs::exists(options_.tree / dot_git);
        if (is_missing)
            plan_.mount_points.push_back(dot_git + "/");
        if (is_missing || fs::is_directory(options_.tree / dot_git))
            return mount_over(dot_git, tree_access(), private_options.folder);
        // A linked worktree or a submodule has a file here, and only a file can be mounted on it.
        const auto pointer = private_options.folder.string() + ".file";
        write_file(pointer, fmt::format("gitdir: {}/git\n", inside));
        plan_.mounts.push_back({tree_access(), private_options.folder, inside + "/git"});
        mount_over(dot_git, Mount::Kind::read_only, pointer);
    }

    void add_masks()
    {
        std::size_t index = 0;
        for (const auto& [path, content] : masks_) {
            write_file(mask_file(options_.folder, index), content);
            write_file(original_mask_file(options_.folder, index), content);
            mount_over(path, tree_access(), mask_file(options_.folder, index++));
            if (is_copy())
                plan_.mount_points.push_back(path);
        }
    }

    /// A mount point cannot be renamed, so each folder above one is mounted on itself.
    /// Otherwise the agent could move the folder away, mount and all, and make the path anew.
    void pin_folders()
    {
        std::set<std::string> folders;
        for (const auto& path : mounted_)
            for (auto folder = parent_folder(path); !folder.empty(); folder = parent_folder(folder))
                folders.emplace(folder);
        plan_.has_pinned_folders = !folders.empty() || !masks_.empty();
        for (const auto& folder : folders)
            if (!mounted_.contains(folder) && !options_.read_only)
                plan_.mounts.push_back({is_in_guarded_folder(folder) ? Mount::Kind::read_only : Mount::Kind::read_write,
                                        options_.tree / folder, repository_.root() / folder});
    }

    /// An empty one of our own, where it would hide nothing of the image's.
    void mount_folder_above()
    {
        static const Pattern of_the_system(
            R"(^/(?:(?:tmp|home|root|var|var/tmp)?$|(?:bin|boot|dev|etc|lib\w*|opt|proc|run|sbin|sys|usr|var/lib|var/cache|home/agent)(?:/|$)))");
        const auto above = repository_.root().parent_path();
        const bool is_in_use = std::ranges::any_of(plan_.mounts, [&](const Mount& mount) {
            return relative_within(mount.target, above) && !relative_within(mount.target, repository_.root());
        });
        if (is_in_use || of_the_system.found_in(above.string()) || !backend_.engine.sees_our_files ||
            options_.read_only)
            return;
        fs::create_directories(beside_folder(options_.folder) / repository_.root().filename());
        plan_.mounts.insert(plan_.mounts.begin(), {Mount::Kind::read_write, beside_folder(options_.folder), above});
    }

    void mount_dependencies()
    {
        for (const auto& entry : view_.entries)
            if (entry.kind == Kind::closed_folder && !entry.has(Entry::unreadable))
                plan_.dependency_folders.push_back(entry.path);
        auto& folders = plan_.install_folders = plan_.dependency_folders;
        if (!options_.read_only)
            append(folders, expected_dependency_folders(repository_, view_, backend_.settings.snapshot));
        for (auto slot = Volumes::in_home().size(); const auto& folder : folders) {
            const auto on_host = repository_.root() / folder;
            const bool host_has_it = fs::is_directory(fs::symlink_status(on_host)) && fs::canonical(on_host) == on_host;
            plan_.slots[slot] = folder;
            // Packages built for a Mac are of no use inside.
            append(plan_.mounts,
                   volumes_.for_installs(
                       slot++, {on_host, host_has_it && backend_.engine.shares_kernel ? on_host.string() : ""},
                       options_.owners));
            if (is_copy() || !host_has_it)
                plan_.mount_points.push_back(folder + "/");
        }
    }

    const Repository& repository_;
    const Backend& backend_;
    const View& view_;
    const Masks& masks_;
    const MountOptions& options_;
    Volumes volumes_;
    std::set<std::string> mounted_;
    TreeMounts plan_;
};

} // namespace

TreeMounts TreeMounts::plan(const Repository& repository, const Backend& backend, const View& view, const Masks& masks,
                            const MountOptions& options)
{
    return MountPlanner(repository, backend, view, masks, options).build();
}

// Left to the engine, they would belong to root.
void TreeMounts::make_mount_points(const fs::path& tree) const
{
    const auto root = open_file(tree, O_RDONLY | O_DIRECTORY);
    for (const auto& point : mount_points) {
        const auto path = trim(point, "/");
        const auto folder = open_beneath(root.get(), std::string(parent_folder(path)), O_RDONLY | O_DIRECTORY);
        const std::string name(file_name(path));
        const bool made =
            point.ends_with('/')
                ? ::mkdirat(folder.get(), name.c_str(), 0755) == 0
                : Fd(::openat(folder.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)).get() >= 0;
        if (!made)
            throw_errno("make a place to mount", path);
    }
}

void remove_mount_points(const fs::path& tree, const Strings& mount_points, bool is_copy)
{
    const auto root = open_file(tree, O_RDONLY | O_DIRECTORY);
    for (const auto& point : mount_points) {
        const auto path = trim(point, "/");
        const auto folder = open_beneath(root.get(), std::string(parent_folder(path)), O_RDONLY | O_DIRECTORY);
        if (folder && is_copy)
            remove_tree_at(folder.get(), std::string(file_name(path)));
        else if (folder)
            ::unlinkat(folder.get(), std::string(file_name(path)).c_str(), AT_REMOVEDIR);
    }
}

View copy_without_masked(const Repository& repository, View snapshot, const Masks& masks, const fs::path& folder,
                         Spare use)
{
    std::erase_if(snapshot.entries, [&](const Entry& entry) { return masks.contains(entry.path); });
    return copy_tree(repository, std::move(snapshot), folder, use);
}

} // namespace git_sandbox
