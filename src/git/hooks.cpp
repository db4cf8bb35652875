#include "git_sandbox/git/hooks.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/config/embedded.hpp"

namespace git_sandbox {

namespace {

class PathFinder {
public:
    PathFinder(const fs::path& root, const Git& git) : root_(root), git_(git) {}

    /// Adds the path as written, and each place that its symlinks lead through.
    void add(const fs::path& path)
    {
        auto rest = std::vector<fs::path>(path.begin(), path.end());
        fs::path reached;
        for (int links = 0; !rest.empty() && links < 40;) {
            auto next = (reached / rest.front()).lexically_normal();
            rest.erase(rest.begin());
            std::error_code not_a_link;
            if (const auto target = fs::read_symlink(next, not_a_link); !not_a_link) {
                add_exactly(next);
                rest.insert(rest.begin(), target.begin(), target.end());
                ++links;
            } else {
                reached = std::move(next);
            }
        }
        add_exactly(reached);
    }

    enum class Named : unsigned char { any_file, executables };

    void add_files_named_in(std::string_view command, Named which)
    {
        for (const auto word : split(command, " \t\r\n\"';&|()<>=!`")) {
            std::error_code missing;
            const auto path = git_.work_tree / expand_home(word);
            const auto status = fs::status(path, missing);
            const bool is_executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
            if (fs::is_regular_file(status) && (which == Named::any_file || is_executable || word.ends_with(".sh")))
                add(path);
        }
    }

    void add_hooks(const fs::path& folder)
    {
        add(folder);
        // Husky's generated hooks, in `_`, call the scripts beside that folder.
        if (folder.filename() == "_")
            add(folder.parent_path());
        std::error_code missing;
        for (const auto& hook : fs::directory_iterator(folder, missing)) {
            if (hook.path().extension() == ".sample")
                continue;
            add(hook.path());
            if (hook.is_regular_file(missing) && hook.file_size() < (1U << 20U))
                add_for_hook(read_file(hook.path()).value_or(""));
        }
    }

    Strings paths;

private:
    void add_exactly(const fs::path& path)
    {
        const auto inside = relative_within(path, root_);
        if (inside && !inside->empty() && !has(split(*inside, "/"), ".git"))
            paths.push_back(*inside);
    }

    void add_for_hook(const std::string& script)
    {
        static const auto managers = parse_toml(embedded("config/hook-managers.toml"));
        for (const auto& [marker, files] : managers.items())
            if (contains(script, marker))
                for (const auto& file : strings_of(files))
                    add(git_.work_tree / file);
        add_files_named_in(script, Named::executables);
    }

    const fs::path& root_;
    const Git& git_;
};

} // namespace

fs::path hooks_folder(const Git& git, const std::vector<Git::Setting>& config)
{
    auto folder = git.common_dir / "hooks";
    for (const auto& setting : config)
        if (setting.key == "core.hookspath")
            folder = git.work_tree / expand_home(setting.value.substr(0, setting.value.find_last_not_of('/') + 1));
    return folder;
}

Strings paths_git_runs(const fs::path& root, const Git& git, const std::vector<Git::Setting>& config)
{
    static const Pattern runs_a_command(
        R"(^(?:core\.(?:fsmonitor|editor|pager|sshcommand|askpass|gitproxy|alternaterefscommand)|sequence\.editor|interactive\.difffilter)"
        R"(|(?:filter|diff|merge|difftool|mergetool|gpg|credential|hook|trailer)\.(?:.+\.)?(?:clean|smudge|process|textconv|command|external|driver|cmd|program|helper)|pager\..+|alias\..+)$)");
    PathFinder finder(root, git);
    for (const auto& [key, value, file] : config) {
        if (!file.empty())
            finder.add(file);
        if (key == "include.path" || (key.starts_with("includeif.") && key.ends_with(".path")))
            finder.add(file.parent_path() / expand_home(value));
        else if (key == "core.excludesfile" || key == "core.attributesfile")
            finder.add(git.work_tree / expand_home(value));
        else if (runs_a_command.found_in(key))
            finder.add_files_named_in(value, key.starts_with("alias.") ? PathFinder::Named::executables
                                                                       : PathFinder::Named::any_file);
    }
    finder.add_hooks(hooks_folder(git, config));
    sort_unique(finder.paths);
    return finder.paths;
}

} // namespace git_sandbox
