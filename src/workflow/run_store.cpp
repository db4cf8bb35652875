#include "git_sandbox/workflow/run_store.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/units.hpp"

namespace git_sandbox {

RunStore::RunStore(const Repository& repository)
    : repository_(repository), folder_(repository.git().common_dir / "sandbox"),
      worktree_(repository.git().git_dir.lexically_relative(repository.git().common_dir))
{
}

FileLock RunStore::hold_new_runs() const
{
    return FileLock::wait_for(repository_.sandbox_folder() / "lock");
}

std::vector<unsigned> RunStore::ids_in(const char* folder) const
{
    std::vector<unsigned> ids;
    if (const Fd opened{::open((folder_ / folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)})
        for (const auto& name : list_folder(opened.get()))
            if (const auto id = parse_number(name))
                ids.push_back(static_cast<unsigned>(*id));
    std::ranges::sort(ids, std::greater{});
    return ids;
}

Run RunStore::begin(RunRecord::Kind kind, const std::string& agent) const
{
    const auto lock = hold_new_runs();
    auto last = parse_number(trim(read_file(folder_ / "last-id").value_or(""))).value_or(0);
    // Refs can outlive this folder, and are never written over.
    const auto refs =
        last > 0 ? "" : repository_.git().run({"for-each-ref", "--format=%(refname:lstrip=2)", "refs/sandbox"});
    for (const auto ref : lines(refs))
        last = std::max(last, parse_number(cut(ref, "/").first).value_or(0));
    const auto id = static_cast<unsigned>(last + 1);
    write_file(folder_ / "last-id", std::to_string(id));

    Run run(folder_ / "runs" / std::to_string(id),
            {.id = id, .kind = kind, .agent = agent, .worktree = worktree_, .started = unix_time()});
    run.liveness = FileLock::wait_for(marker(id));
    run.save();
    return run;
}

void RunStore::end(Run& run, RunState state) const
{
    run.record.state = state;
    if (run.record.ended == 0)
        run.record.ended = unix_time();
    run.save();
    fs::remove(marker(run.record.id));
    run.liveness.reset();
}

void RunStore::erase(Run& run) const
{
    std::map<std::string, ObjectId> refs;
    const auto names = repository_.git().run({"for-each-ref", "--format=%(refname)", run.ref()});
    for (const auto name : lines(names))
        refs[std::string(name)] = {};
    // The record goes first, so that a crash never leaves one without its snapshots.
    fs::remove(run.folder() / "run.json");
    repository_.git().update_refs(refs);
    remove_tree(run.folder());
    fs::remove(marker(run.record.id));
    run.liveness.reset();
}

std::optional<Run> RunStore::find(unsigned id) const
{
    auto folder = folder_ / "runs" / std::to_string(id);
    const auto stored = load_json(folder / "run.json");
    if (stored.is_null())
        return std::nullopt;
    if (member(stored, "format") != RunRecord::current_format)
        throw Error(fmt::format("run {} was recorded in a format that this git-sandbox does not know", id),
                    "upgrade git-sandbox");
    return Run(std::move(folder), stored.get<RunRecord>());
}

std::vector<RunRecord> RunStore::all() const
{
    const auto ids = ids_in("runs");
    std::vector<RunRecord> records(ids.size());
    parallel_for(ids.size(), [&](std::size_t i) {
        if (auto run = find(ids[i]))
            records[i] = std::move(run->record);
    });
    std::erase_if(records, [](const RunRecord& record) { return record.id == 0; });
    return records;
}

std::optional<Run> RunStore::latest(const std::function<bool(const RunRecord&)>& wanted) const
{
    for (const auto id : ids_in("runs"))
        if (auto run = find(id); run && run->record.worktree == worktree_ && wanted(run->record))
            return run;
    return std::nullopt;
}

std::vector<Run> RunStore::live() const
{
    std::vector<Run> runs;
    for (const auto id : ids_in("live"))
        if (auto run = find(id); run && run->record.state == RunState::live)
            runs.push_back(std::move(*run));
    return runs;
}

std::vector<Run> RunStore::claim_abandoned() const
{
    std::vector<Run> runs;
    if (ids_in("live").empty())
        return runs;
    const auto lock = hold_new_runs();
    for (const auto id : ids_in("live")) {
        auto liveness = FileLock::try_take(marker(id));
        auto run = liveness ? find(id) : std::nullopt;
        if (liveness && !run)
            remove_tree(folder_ / "runs" / std::to_string(id));
        if (liveness && (!run || (run->record.state != RunState::live && run->record.state != RunState::undecided)))
            fs::remove(marker(id));
        else if (run && run->record.worktree == worktree_)
            runs.emplace_back(std::move(*run)).liveness = std::move(liveness);
    }
    return runs;
}

void RunStore::wait_for(const Run& run) const
{
    FileLock::wait_for(marker(run.record.id));
}

} // namespace git_sandbox
