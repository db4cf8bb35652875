#pragma once

#include "git_sandbox/config/load.hpp"
#include "git_sandbox/config/settings.hpp"
#include "git_sandbox/workflow/run_store.hpp"
#include "git_sandbox/workflow/user.hpp"

namespace git_sandbox {

/// What a command works in: the repository around the current folder, its runs, and the settings.
class Workspace {
public:
    Workspace(Git git, std::vector<Flag> flags, User& asker);
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;
    ~Workspace() = default;

    /// Read on first use. The repository's file is the work tree's, unless settle_on has chosen a run's.
    const Settings& settings();

    Layers layers() const { return load_layers(repository_config(), flags_); }

    /// Uses the repository's file as it stood before this run, so that the agent's edits to it count for nothing.
    void settle_on(const Run& run);
    std::optional<RepositoryConfig> repository_config() const;

    /// A file of the work tree, as it is or as it was before the run that was settled on.
    std::optional<std::string> read_setting_file(const std::string& path) const;
    /// The current folder within the tree.
    std::string prefix() const;
    /// A path that the user typed, within the tree.
    std::string tree_path(const std::string& typed) const;

    /// Held by whatever changes the work tree. Throws an Error that names the live run which has it.
    FileLock lock_tree() const;
    std::optional<Run> live_run_in_tree() const;

    /// The newest listing of this tree, to reuse hashes and scan results from.
    fs::path cache_file() const { return tree_state_folder() / "latest.snapshot"; }

    void use_as_cache(const fs::path& snapshot_file) const;

    Repository repository;
    RunStore runs;
    User& user;

private:
    fs::path tree_state_folder() const;

    std::vector<Flag> flags_;
    std::optional<Settings> settings_;
    /// The folder of the run that was settled on.
    fs::path settled_folder_;
};

/// The settings outside any repository.
Settings settings_without_repository(const std::vector<Flag>& flags);

} // namespace git_sandbox
