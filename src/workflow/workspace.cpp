#include "git_sandbox/workflow/workspace.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/base/units.hpp"

#include <thread>

namespace git_sandbox {

namespace {

/// A cloned repository chooses these files, and could link one to /dev/zero.
std::optional<std::string> read_small_file(const fs::path& path)
{
    constexpr std::uintmax_t largest = std::uintmax_t{4} << 20U;
    if (fs::exists(path) && (!fs::is_regular_file(path) || fs::file_size(path) > largest))
        throw Error(fmt::format("{} is not a plain file of at most {}", path.string(), format_size(largest)));
    return read_file(path);
}

std::string dockerfile_named_in(const std::string& config)
{
    try {
        return text_of(member(parse_toml(decode_text(config)), "image"), "dockerfile");
    } catch (const Error&) {
        return {}; // The layers report this, with its line.
    }
}

} // namespace

Workspace::Workspace(Git git, std::vector<Flag> flags, User& asker)
    : repository(std::move(git)), runs(repository), user(asker), flags_(std::move(flags))
{
}

std::optional<std::string> Workspace::read_setting_file(const std::string& path) const
{
    if (settled_folder_.empty())
        return read_small_file(repository.root() / path);
    for (const auto& kept : load_json(settled_folder_ / "settings.json"))
        if (kept.at(0) == path)
            return kept.at(1);
    return std::nullopt;
}

std::optional<RepositoryConfig> Workspace::repository_config() const
{
    const auto text = read_setting_file(repository_config_name);
    if (!text)
        return std::nullopt;
    const auto dockerfile = dockerfile_named_in(*text);
    return RepositoryConfig{repository.git().common_dir, *text,
                            dockerfile.empty() ? "" : read_small_file(repository.root() / dockerfile).value_or("")};
}

void Workspace::settle_on(const Run& run)
{
    settled_folder_ = run.folder();
    settings_.reset();
}

const Settings& Workspace::settings()
{
    if (!settings_) {
        settings_ = Settings::from(layers());
        if (auto& dockerfile = settings_->image.dockerfile; !dockerfile.empty())
            dockerfile = (repository.root() / expand_home(dockerfile)).string();
    }
    return *settings_;
}

std::string Workspace::prefix() const
{
    return relative_within(fs::current_path(), repository.root()).value_or("");
}

std::string Workspace::tree_path(const std::string& typed) const
{
    const auto absolute = fs::absolute(typed).lexically_normal();
    auto path = relative_within(absolute, repository.root());
    if (!path)
        path = relative_within(fs::weakly_canonical(absolute.parent_path()) / absolute.filename(), repository.root());
    if (!path)
        throw Error(fmt::format("{} is outside the work tree", typed));
    return *path;
}

fs::path Workspace::tree_state_folder() const
{
    return repository.sandbox_folder() / "trees" / to_hex(runs.worktree());
}

std::optional<Run> Workspace::live_run_in_tree() const
{
    for (auto& run : runs.live())
        if (run.record.kind == RunRecord::Kind::container && !run.record.is_isolated &&
            run.record.worktree == runs.worktree())
            return std::move(run);
    return std::nullopt;
}

FileLock Workspace::lock_tree() const
{
    fs::create_directories(tree_state_folder());
    // Any other holder, such as an apply, is done in a moment.
    while (true) {
        if (const auto run = live_run_in_tree())
            throw Error(
                fmt::format("run {} is still live in this work tree ({}, started {} ago)", run->record.id,
                            run->record.agent, format_duration(unix_time() - run->record.started)),
                fmt::format("use `git sandbox --isolate {}` to work beside it, or end it with `git sandbox stop {}`",
                            run->record.agent, run->record.id));
        if (auto lock = FileLock::try_take(tree_state_folder() / "lock"))
            return std::move(*lock);
        user.working_on("waiting for another git sandbox command");
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
}

void Workspace::use_as_cache(const fs::path& snapshot_file) const
{
    const auto draft = snapshot_file.string() + ".link";
    std::error_code only_a_cache;
    fs::create_directories(tree_state_folder(), only_a_cache);
    fs::create_hard_link(snapshot_file, draft, only_a_cache);
    fs::rename(draft, cache_file(), only_a_cache);
}

Settings settings_without_repository(const std::vector<Flag>& flags)
{
    return Settings::from(load_layers(std::nullopt, flags));
}

} // namespace git_sandbox
