#include "git_sandbox/tree/snapshot_commit.hpp"

namespace git_sandbox {

namespace {

ObjectId add_index_tree(ObjectBatch& objects, const GitState& top)
{
    std::vector<TreeItem> staged;
    staged.reserve(top.index.size());
    for (const auto& entry : top.index)
        if ((entry.flags & IndexEntry::intent_to_add) == 0)
            staged.push_back({entry.path, entry.mode, entry.id});
    return objects.add_tree(staged);
}

ObjectId add_work_tree(ObjectBatch& objects, const View& view)
{
    std::vector<TreeItem> files;
    files.reserve(view.entries.size());
    for (const auto& entry : view.entries)
        if (entry.storage == Entry::Storage::repository)
            files.push_back({entry.path, entry.git_mode(), entry.id});
    const auto file_count = static_cast<std::ptrdiff_t>(files.size());
    for (const auto& entry : view.repositories.front().index)
        if (entry.mode == gitlink_mode && view.repository(entry.path) != nullptr)
            files.push_back({entry.path, entry.mode, entry.id});
    std::ranges::inplace_merge(files, files.begin() + file_count, {}, &TreeItem::path);
    return objects.add_tree(files);
}

} // namespace

void write_snapshot(const Repository& repository, ObjectBatch& objects, View& view, const std::string& ref,
                    const fs::path& file)
{
    const auto& top = view.repositories.front();
    auto index_and_listing = std::async(std::launch::async, [&] {
        return std::pair(objects.add_commit(add_index_tree(objects, top), {top.head}, "Index at " + ref),
                         view.encode());
    });
    const auto tree = add_work_tree(objects, view);
    auto [index_commit, listing] = index_and_listing.get();
    view.commit = objects.add_commit(tree, {top.head, index_commit}, "Work tree at " + ref);
    objects.write();
    repository.git().update_refs({{ref, view.commit}});
    view.save(file, std::move(listing));
}

} // namespace git_sandbox
