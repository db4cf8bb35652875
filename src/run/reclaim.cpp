#include "reclaim.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/runtime/engine.hpp"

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

View reclaim_tree(const Repository& repository, const Run& run, const SurveyOptions& options, RunEvents& events)
{
    const auto& tree = options.tree;
    std::set<std::string> tried;
    while (true) {
        auto listing = list_files(repository, options);
        Strings foreign;
        bool unlocked = false;
        for (const auto& entry : listing.entries) {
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
                    events.risks.push_back({is_setuid ? "foreign-owner/setuid" : "foreign-owner", entry.path});
            } else if (is_new(Entry::unreadable)) {
                unlocked |= ::chmod((tree / entry.path).c_str(),
                                    entry.permissions | (entry.kind == Entry::Kind::file ? S_IRUSR : S_IRWXU)) == 0;
            }
        }
        if (foreign.empty() && !unlocked)
            return listing;
        try {
            if (!foreign.empty())
                take_ownership(run, tree, foreign);
        } catch (const std::exception& failure) {
            events.notes.push_back({"foreign-owner/still", "", {join_some(foreign), failure.what()}});
        }
    }
}

} // namespace git_sandbox
