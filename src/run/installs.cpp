#include "git_sandbox/run/installs.hpp"

#include "git_sandbox/project/toolchain.hpp"

namespace git_sandbox {

namespace {

/// Null where the run has left it as it was.
const Entry* changed_manifest(const Run& run, const std::string& folder)
{
    const auto* before = manifest_for(run.before(), folder);
    const auto* after = manifest_for(run.result(), folder);
    return after != nullptr && (before == nullptr || !before->same_content(*after)) ? after : nullptr;
}

} // namespace

Strings installs_changed_by(const Run& run)
{
    Strings changed;
    for (const auto& folder : run.setup().install_folders)
        if (const auto* manifest = changed_manifest(run, folder))
            changed.push_back(fmt::format("{} ({})", folder, file_name(manifest->path)));
    return changed;
}

std::vector<Command> host_installs_for(const Repository& repository, const Run& run)
{
    std::vector<Command> commands;
    for (const auto& folder : run.setup().install_folders) {
        const auto* manifest = changed_manifest(run, folder);
        const std::string place(parent_folder(folder));
        // A package of a workspace is installed from the top, where the lockfile is.
        const bool is_member = manifest != nullptr && !place.empty() && file_name(manifest->path) == "package.json" &&
                               manifest_for(run.result(), std::string(file_name(folder))) != nullptr;
        if (manifest == nullptr || is_member || !fs::is_directory(repository.root() / folder))
            continue;
        // The user may have installed since an earlier decision.
        if (std::error_code gone; run.record.state != RunState::undecided &&
                                  fs::last_write_time(repository.root() / folder) >
                                      fs::last_write_time(repository.root() / manifest->path, gone))
            continue;
        for (const auto& row : tool_catalogue()["installs"]) {
            const auto files = strings_of(row["files"]);
            if (files.front() != file_name(manifest->path) || !std::ranges::all_of(files, [&](const auto& name) {
                    return run.result().find(join_path(place, name)) != nullptr;
                }))
                continue;
            commands.push_back({strings_of(row["command"]), {}, repository.root() / place});
            break;
        }
    }
    return commands;
}

} // namespace git_sandbox
