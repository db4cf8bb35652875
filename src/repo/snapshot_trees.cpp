#include "snapshot_trees.hpp"

namespace git_sandbox {

ObjectId write_index_tree(const ObjectDatabase& objects, const GitState& top)
{
    std::vector<TreeItem> staged;
    staged.reserve(top.index.size());
    for (const auto& entry : top.index)
        if ((entry.flags & IndexEntry::intent_to_add) == 0)
            staged.push_back({entry.path, entry.mode, entry.id});
    return objects.write_tree(staged);
}

ObjectId write_work_tree(const ObjectDatabase& objects, const Snapshot& snapshot)
{
    std::vector<TreeItem> files;
    files.reserve(snapshot.entries.size());
    for (const auto& entry : snapshot.entries)
        if (entry.storage == Entry::Storage::repository)
            files.push_back({entry.path, entry.git_mode(), entry.id});
    const auto file_count = static_cast<std::ptrdiff_t>(files.size());
    for (const auto& entry : snapshot.repositories.front().index)
        if (entry.mode == gitlink_mode && snapshot.repository(entry.path) != nullptr)
            files.push_back({entry.path, entry.mode, entry.id});
    std::ranges::inplace_merge(files, files.begin() + file_count, {}, &TreeItem::path);
    return objects.write_tree(files);
}

} // namespace git_sandbox
