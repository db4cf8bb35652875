#include "git_sandbox/workflow/set_aside.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/repo/git_exits.hpp"
#include "git_sandbox/repo/tree_writer.hpp"

namespace git_sandbox {

namespace {

fs::path place_of(const Run& run, const RunEvents& events, const std::string& path)
{
    return run.folder() / "aside" /
           std::to_string(std::ranges::find(events.set_aside, path) - events.set_aside.begin());
}

/// Unlike rename, mv crosses file systems, and a linked worktree can be on another.
void move(const fs::path& from, const fs::path& to)
{
    fs::create_directories(to.parent_path());
    output_of({{"mv", "-f", from, to}});
}

} // namespace

bool set_aside_exits(const Workspace& workspace, const Run& run, const fs::path& tree, const Snapshot& listing,
                     RunEvents& events)
{
    const auto& before = run.before();
    const auto exits = find_exits(changes_between(before, listing), listing, run.setup().guarded);
    RestorePlan put_back;
    for (const auto& exit : exits) {
        if (!has(events.set_aside, exit.path)) {
            events.set_aside.push_back(exit.path);
            events.risks.push_back(
                {exit.path, "set-aside",
                 fmt::format("set aside: {}; `git sandbox restore {}` puts it back", exit.reason, run.record.id)});
            run.save(events);
        }
        fs::permissions((tree / exit.path).parent_path(), fs::perms::owner_all, fs::perm_options::add);
        if (fs::is_directory(fs::symlink_status(tree / exit.path)))
            fs::permissions(tree / exit.path, fs::perms::owner_all, fs::perm_options::add);
        move(tree / exit.path, place_of(run, events, exit.path));
        // A bare repository stays without its HEAD, since its config is what changed.
        if (const auto* old = before.find(exit.path);
            old != nullptr && old->is_stored() && file_name(exit.path) != "HEAD")
            put_back.steps.push_back({std::nullopt, *old});
    }
    if (!put_back.steps.empty())
        TreeWriter(workspace.repository, tree).carry_out(put_back);
    return !exits.empty();
}

Strings restore_set_aside(Workspace& workspace, const Run& run, const Strings& paths)
{
    const auto tree_lock = workspace.lock_tree();
    const auto& root = workspace.repository.root();
    const auto events = run.events();
    Strings restored;
    for (const auto& path : events.set_aside) {
        const auto kept = place_of(run, events, path);
        if (!fs::exists(fs::symlink_status(kept)) ||
            !std::ranges::any_of(paths, [&](const auto& chosen) { return is_within(path, chosen); }))
            continue;
        if (!open_beneath(open_file(root, O_RDONLY).get(), std::string(parent_folder(path)), O_RDONLY | O_DIRECTORY))
            throw Error(fmt::format("the folder of {} is not in the work tree", path),
                        "the file is kept at " + kept.string());
        if (fs::exists(fs::symlink_status(root / path)))
            move(root / path, kept.string() + ".replaced");
        move(kept, root / path);
        restored.push_back(path);
    }
    return restored;
}

} // namespace git_sandbox
