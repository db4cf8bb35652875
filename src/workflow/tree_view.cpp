#include "git_sandbox/workflow/tree_view.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/container/host_paths.hpp"
#include "git_sandbox/container/volumes.hpp"
#include "git_sandbox/repo/expected_folders.hpp"
#include "git_sandbox/repo/git_exits.hpp"
#include "git_sandbox/repo/private_git_dir.hpp"
#include "git_sandbox/repo/tree_writer.hpp"

namespace git_sandbox {

namespace {

using Kind = Entry::Kind;

class ViewBuilder {
public:
    ViewBuilder(Workspace& workspace, const Sandbox& sandbox, const Snapshot& snapshot, const Masks& masks,
                const TreeViewOptions& options)
        : repository_(workspace.repository), sandbox_(sandbox), snapshot_(snapshot), masks_(masks), options_(options),
          volumes_(repository_.git().common_dir, sandbox.settings.container.shared_volumes)
    {
    }

    TreeView build()
    {
        refuse_sensitive_path(repository_.root(), sandbox_.engine, sandbox_.settings);
        view_.mounts.push_back({tree_access(), options_.tree, repository_.root()});
        for (std::size_t i = 0; i < snapshot_.repositories.size(); ++i)
            cover_git_dir(i);
        for (const auto& entry : snapshot_.entries) {
            if (entry.kind == Kind::dot_git && snapshot_.repository(parent_folder(entry.path)) == nullptr)
                make_read_only(entry);
            if (entry.kind == Kind::special && !is_copy())
                hide_socket(entry);
        }
        sort_unique(view_.guarded);
        for (const auto& path : view_.guarded)
            if (const auto* entry = snapshot_.find(path);
                entry != nullptr && !masks_.contains(path) && !is_in_guarded_folder(path))
                make_read_only(*entry);
        add_masks();
        if (sandbox_.engine.sees_our_files) {
            pin_folders();
            cover_dependencies();
        }
        std::ranges::stable_sort(view_.mounts, {}, [&](const Mount& mount) {
            return std::pair(mount.target != repository_.root(), mount.target);
        });
        append(view_.mounts, volumes_.standard());
        append(view_.mounts, extra_mounts(sandbox_.engine, sandbox_.settings, repository_.root()));
        return std::move(view_);
    }

private:
    bool is_copy() const { return options_.tree != repository_.root(); }

    Mount::Kind tree_access() const { return options_.read_only ? Mount::Kind::read_only : Mount::Kind::read_write; }

    bool is_in_guarded_folder(const std::string& path) const
    {
        return std::ranges::any_of(
            view_.guarded, [&](const std::string& folder) { return folder != path && is_within(path, folder); });
    }

    void cover(const std::string& path, Mount::Kind kind, const fs::path& source)
    {
        view_.mounts.push_back({kind, source, repository_.root() / path});
        covered_.insert(path);
        if (!is_copy())
            view_.watched.emplace_back(path, (snapshot_.find(path) != nullptr ? snapshot_.find(path)->identity
                                                                              : identity_of(options_.tree / path))
                                                 .inode);
    }

    void make_read_only(const Entry& entry)
    {
        // An engine would follow a symlink on the host. One that changes is set aside after the run instead.
        const auto status = fs::symlink_status(options_.tree / entry.path);
        const bool can_be_mounted = fs::is_directory(status) || fs::is_regular_file(status);
        if (can_be_mounted && sandbox_.engine.sees_our_files &&
            (!is_copy() || entry.is_stored() || entry.kind == Kind::folder))
            cover(entry.path, Mount::Kind::read_only, options_.tree / entry.path);
    }

    /// A socket in the tree would be a way to a program on the host.
    void hide_socket(const Entry& entry)
    {
        write_file(options_.folder / "empty", "");
        cover(entry.path, Mount::Kind::read_only, options_.folder / "empty");
    }

    void cover_git_dir(std::size_t index)
    {
        const auto& state = snapshot_.repositories[index];
        const auto dot_git = join_path(state.prefix, ".git");
        auto git = repository_.git_at(state.prefix);
        if (!git || fs::is_symlink(repository_.root() / dot_git))
            throw Error(fmt::format("{} cannot be covered: it is a symlink, or no longer a repository", dot_git),
                        "replace a symlink with a file that says `gitdir: PATH`");
        if (index == 0 && !options_.index_file.empty())
            git = git->with_index(options_.index_file);
        const auto config = git->config();
        append(view_.guarded, paths_git_runs(repository_.root(), *git, config));

        const auto inside = fmt::format("/run/git-sandbox/repositories/{}", index);
        PrivateGitOptions private_options{private_git_dir(options_.folder, index), inside};
        for (const auto& mask : masks_)
            if (&snapshot_.repository_of(mask.first) == &state)
                private_options.hidden.emplace_back(
                    trim(std::string_view(mask.first).substr(state.prefix.size()), "/"));
        for (const auto& borrowed : make_private_git_dir(*git, state, config, private_options))
            view_.mounts.push_back({Mount::Kind::read_only, borrowed.source, borrowed.target});

        const bool is_missing = is_copy() || !fs::exists(options_.tree / dot_git);
        if (is_missing)
            view_.mount_points.push_back(dot_git + "/");
        if (is_missing || fs::is_directory(options_.tree / dot_git))
            return cover(dot_git, tree_access(), private_options.folder);
        // A linked worktree or a submodule has a file here, and only a file can cover it.
        const auto pointer = private_options.folder.string() + ".file";
        write_file(pointer, fmt::format("gitdir: {}/git\n", inside));
        view_.mounts.push_back({tree_access(), private_options.folder, inside + "/git"});
        cover(dot_git, Mount::Kind::read_only, pointer);
    }

    void add_masks()
    {
        std::size_t index = 0;
        for (const auto& [path, content] : masks_) {
            write_file(mask_file(options_.folder, index), content);
            write_file(original_mask_file(options_.folder, index), content);
            cover(path, tree_access(), mask_file(options_.folder, index++));
            if (is_copy())
                view_.mount_points.push_back(path);
        }
    }

    /// A mount point cannot be renamed, so each folder above a cover is mounted on itself.
    /// Otherwise the agent could move the folder away, cover and all, and make the path anew.
    void pin_folders()
    {
        std::set<std::string> folders;
        for (const auto& path : covered_)
            for (auto folder = parent_folder(path); !folder.empty(); folder = parent_folder(folder))
                folders.emplace(folder);
        for (const auto& folder : folders)
            if (!covered_.contains(folder) && !options_.read_only)
                view_.mounts.push_back({is_in_guarded_folder(folder) ? Mount::Kind::read_only : Mount::Kind::read_write,
                                        options_.tree / folder, repository_.root() / folder});
    }

    void cover_dependencies()
    {
        for (const auto& entry : snapshot_.entries)
            if (entry.kind == Kind::closed_folder && !entry.has(Entry::unreadable))
                view_.dependency_folders.push_back(entry.path);
        auto folders = view_.dependency_folders;
        if (!options_.read_only)
            append(folders, expected_dependency_folders(repository_, snapshot_, sandbox_.settings.snapshot));
        for (std::size_t slot = 0; slot < folders.size(); ++slot) {
            const auto on_host = repository_.root() / folders[slot];
            const bool host_has_it = fs::is_directory(fs::symlink_status(on_host)) && fs::canonical(on_host) == on_host;
            // Packages built for a Mac are of no use inside.
            append(view_.mounts,
                   volumes_.for_dependencies(slot, on_host,
                                             host_has_it && sandbox_.engine.shares_kernel ? on_host.string() : ""));
            if (is_copy() || !host_has_it)
                view_.mount_points.push_back(folders[slot] + "/");
        }
    }

    const Repository& repository_;
    const Sandbox& sandbox_;
    const Snapshot& snapshot_;
    const Masks& masks_;
    const TreeViewOptions& options_;
    Volumes volumes_;
    std::set<std::string> covered_;
    TreeView view_;
};

} // namespace

TreeView TreeView::build(Workspace& workspace, const Sandbox& sandbox, const Snapshot& snapshot, const Masks& masks,
                         const TreeViewOptions& options)
{
    return ViewBuilder(workspace, sandbox, snapshot, masks, options).build();
}

// Left to the engine, they would belong to root.
void TreeView::make_mount_points(const fs::path& tree) const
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

std::string TreeView::breach(const fs::path& tree) const
{
    for (const auto& [path, inode] : watched)
        if (inode != 0 && identity_of(tree / path).inode != inode)
            return path + " was replaced or removed on the host, or put out of sight, so its cover may be gone";
    return {};
}

void place_in_tree(Workspace& workspace, const std::string& prefix, ContainerSpec& spec)
{
    spec.environment["GIT_SANDBOX_TOP"] = workspace.repository.root();
    spec.folder = join_path(workspace.repository.root().string(), prefix);
    for (const auto& name : workspace.settings().run.env)
        if (const auto value = environment(name); !value.empty())
            spec.secret_environment[name] = value;
}

fs::path private_git_dir(const fs::path& folder, std::size_t repository)
{
    return folder / "git" / std::to_string(repository);
}

fs::path mask_file(const fs::path& folder, std::size_t index)
{
    return folder / "masks" / std::to_string(index);
}

fs::path original_mask_file(const fs::path& folder, std::size_t index)
{
    return mask_file(folder, index).string() + ".original";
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

Snapshot copy_tree(const Repository& repository, Snapshot snapshot, const Masks& masks, const fs::path& folder)
{
    std::erase_if(snapshot.entries, [&](const Entry& entry) { return masks.contains(entry.path); });
    fs::create_directories(folder);
    return TreeWriter(repository, folder).fill_from(std::move(snapshot), repository.root());
}

std::optional<FileLock> wait_for_turn_with_volumes(Workspace& workspace)
{
    const auto folder =
        workspace.settings().container.shared_volumes ? state_folder() : workspace.repository.sandbox_folder();
    workspace.user.working_on("waiting for another run to start");
    auto turn = FileLock::wait_for(folder / "volumes.lock");
    workspace.user.working_on("");
    return turn;
}

} // namespace git_sandbox
