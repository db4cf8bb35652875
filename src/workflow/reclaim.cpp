#include "reclaim.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/container/engine.hpp"

namespace git_sandbox {

namespace {

void take_ownership(const Run& run, const fs::path& tree, const Strings& paths)
{
    const auto setup = run.setup();
    const auto engine = Engine::find(setup.engine);
    const auto [user, group] = engine.agent_ids();
    const auto list = run.folder() / "in" / "foreign";
    write_file(list, nul_terminated(paths), 0644);
    const auto output = engine.run_briefly(
        setup.image,
        {"sh", "-c", "cd /tree && xargs -0 chown -hR \"$0\" -- < /list", fmt::format("{}:{}", user, group)},
        {{Mount::Kind::read_write, tree, "/tree"}, {Mount::Kind::read_only, list, "/list"}}, true);
    if (output.status != 0)
        throw Error(std::string(trim(output.errors)));
}

} // namespace

std::unique_ptr<Capture> reclaim_tree(Workspace& workspace, const Run& run, const fs::path& tree, RunEvents& events)
{
    std::set<std::string> tried;
    while (true) {
        auto capture = std::make_unique<Capture>(workspace, tree, &run.before());
        Strings foreign;
        bool unlocked = false;
        for (const auto& entry : capture->listing.entries) {
            if ((entry.flags & (Entry::foreign_owner | Entry::unreadable)) == 0)
                continue;
            const auto* old = run.before().find(entry.path);
            const auto is_new = [&](Entry::Flag flag) {
                return entry.has(flag) && (old == nullptr || !old->has(flag)) &&
                       tried.insert(fmt::format("{} {}", int{flag}, entry.path)).second;
            };
            if (is_new(Entry::foreign_owner)) {
                foreign.push_back(entry.path);
                const bool is_setuid =
                    entry.kind == Entry::Kind::file && (entry.permissions & (S_ISUID | S_ISGID)) != 0;
                if (is_setuid || foreign.size() <= 10)
                    events.risks.push_back({entry.path, "foreign-owner",
                                            fmt::format("was left{} owned by another user, such as root",
                                                        is_setuid ? " setuid, and" : "")});
            } else if (is_new(Entry::unreadable)) {
                unlocked |= ::chmod((tree / entry.path).c_str(),
                                    entry.permissions | (entry.kind == Entry::Kind::file ? S_IRUSR : S_IRWXU)) == 0;
            }
        }
        if (foreign.empty() && !unlocked)
            return capture;
        try {
            if (!foreign.empty())
                take_ownership(run, tree, foreign);
        } catch (const Error& failure) {
            events.notes.push_back(
                fmt::format("{} still belong to another user: {}", join_some(foreign), failure.what()));
        }
    }
}

} // namespace git_sandbox
