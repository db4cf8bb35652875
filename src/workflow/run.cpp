#include "git_sandbox/workflow/run.hpp"

#include "git_sandbox/base/parallel.hpp"

namespace git_sandbox {

std::string Run::ref(std::string_view name) const
{
    return join_path(fmt::format("refs/sandbox/{}", record.id), name);
}

const Snapshot& Run::snapshot(const std::string& name) const
{
    if (!snapshots_.contains(name))
        snapshots_[name] = Snapshot::load(snapshot_file(name));
    return snapshots_[name];
}

const Snapshot& Run::save_snapshot(const std::string& name, Snapshot snapshot)
{
    snapshot.save(snapshot_file(name));
    return hold_snapshot(name, std::move(snapshot));
}

const Snapshot& Run::hold_snapshot(const std::string& name, Snapshot snapshot)
{
    return snapshots_[name] = std::move(snapshot);
}

} // namespace git_sandbox
