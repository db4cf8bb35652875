#include "git_sandbox/decide/decided.hpp"

#include "git_sandbox/base/disk.hpp"

namespace git_sandbox {

Merge merge_into(Transaction& transaction, const View& now, const std::vector<Change>& changes, const Strings& named)
{
    const auto& repository = transaction.repository;
    const auto& run = transaction.run;
    MergeOptions options{named};
    if (std::ranges::any_of(changes, &Change::is_ignored))
        options.open_inodes = open_inodes(repository.root());
    for (const auto& kin : transaction.journal.family_of(run.record))
        if (fs::exists(repository.sandbox_folder() / kin.folder() / "kept"))
            options.kept_folders.insert(options.kept_folders.begin(), kin.folder() + "/kept");
    auto merge = merge_changes(repository, changes, now, options);
    if (merge.conflicts.empty())
        return merge;

    const auto& operation = transaction.operation;
    const bool reverts = operation.kind == Operation::Kind::revert || operation.kind == Operation::Kind::pick;
    throw Error(
        fmt::format("cannot {} run {}: it conflicts with later edits to {}. Nothing was changed",
                    operation.undoes != 0 ? "undo that decision on" : operation.agent, run.record.id,
                    join_some(merge.conflicts, 20)),
        operation.undoes != 0 ? "move those edits out of the way first"
        : reverts
            ? fmt::format(
                  "revert the other files by path, with `git sandbox revert {} -- PATH…`; the old versions are in {}",
                  run.record.id, run.ref("before"))
            : fmt::format("put it on a branch and merge that: `git sandbox commit {} --branch NAME`", run.record.id));
}

} // namespace git_sandbox
