#include "git_sandbox/tree/snapshot_commit.hpp"

namespace git_sandbox {

namespace {

ObjectId add_index_tree(ObjectBatch& objects, const GitState& top)
{
    std::vector<TreeItem> staged;
    staged.reserve(top.index->size());
    for (const auto& entry : *top.index)
        if ((entry.flags & IndexEntry::intent_to_add) == 0)
            staged.push_back({entry.path, entry.mode, entry.id});
    return objects.add_tree(staged);
}

std::string text_of_object(const Repository& repository, const ObjectId& id)
{
    try {
        return id ? repository.objects().read(id) : "";
    } catch (const Error&) {
        return {};
    }
}

} // namespace

ObjectId add_work_tree(ObjectBatch& objects, const std::vector<Entry>& entries, const View& view)
{
    std::vector<TreeItem> files;
    files.reserve(entries.size());
    for (const auto& entry : entries)
        if (entry.storage == Entry::Storage::repository)
            files.push_back({entry.path, entry.git_mode(), entry.id});
    const auto file_count = static_cast<std::ptrdiff_t>(files.size());
    for (const auto& entry : *view.repositories.front().index)
        if (entry.mode == gitlink_mode && view.repository(entry.path) != nullptr)
            files.push_back({entry.path, entry.mode, entry.id});
    std::ranges::inplace_merge(files, files.begin() + file_count, {}, &TreeItem::path);
    return objects.add_tree(files);
}

void write_snapshot(const Repository& repository, ObjectBatch& objects, View& view, const std::string& ref,
                    const fs::path& file, SnapshotAs form)
{
    const auto& top = view.repositories.front();
    auto index_and_listing =
        std::async(std::launch::async, [&] { return std::pair(add_index_tree(objects, top), view.encode()); });
    const auto tree = add_work_tree(objects, view.entries, view);
    auto [index, listing] = index_and_listing.get();

    const auto head = text_of_object(repository, top.head);
    const auto is_heads = [&](const ObjectId& id) { return head.starts_with("tree " + id.hex()); };
    const auto start = fmt::format("tree {}\n{}author ", tree.hex(), top.head ? "parent " + top.head.hex() + "\n" : "");
    if (form == SnapshotAs::tree)
        view.commit = tree;
    else if (is_heads(tree))
        view.commit = top.head;
    else if (const auto previous = text_of_object(repository, view.commit); previous.starts_with(start))
        view.commit = objects.add("commit", previous);
    else
        view.commit = objects.add_commit(tree, {top.head}, "Work tree at " + ref);
    objects.write();

    std::map<std::string, ObjectId> refs{{ref, view.commit}};
    if (form == SnapshotAs::tree ? index != tree : !is_heads(index))
        refs[ref + "-index"] = index;
    repository.git().update_refs(refs);
    view.save(file, std::move(listing));
}

} // namespace git_sandbox
