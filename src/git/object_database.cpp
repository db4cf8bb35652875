#include "git_sandbox/git/object_database.hpp"

#include "git_sandbox/base/handle.hpp"
#include "libgit2.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

namespace git_sandbox {

struct ObjectDatabase::Opened {
    fs::path folder;
    std::once_flag once;
    Handle<git_odb, git_odb_free> odb;
    /// It has nothing but the objects.
    Handle<git_repository, git_repository_free> repository;

    git_odb* get()
    {
        std::call_once(once, [&] {
            start_libgit2();
            git_odb* raw = nullptr;
            check_libgit2(git_odb_open(&raw, folder.c_str()), "open the repository's objects");
            odb.reset(raw);
            git_repository* wrapper = nullptr;
            check_libgit2(git_repository_wrap_odb(&wrapper, raw), "open the repository's objects");
            repository.reset(wrapper);
        });
        return odb.get();
    }
};

namespace {

git_oid to_oid(const ObjectId& id)
{
    git_oid oid{};
    std::memcpy(oid.id, id.bytes.data(), id.bytes.size());
    return oid;
}

} // namespace

ObjectDatabase::ObjectDatabase(const fs::path& objects) : opened_(std::make_unique<Opened>())
{
    opened_->folder = objects;
}

ObjectDatabase::~ObjectDatabase() = default;

std::future<void> ObjectDatabase::open_in_background() const
{
    return std::async(std::launch::async, [this] { opened_->get(); });
}

bool ObjectDatabase::contains(const ObjectId& id) const
{
    const auto oid = to_oid(id);
    return git_odb_exists(opened_->get(), &oid) == 1;
}

std::optional<std::uint64_t> ObjectDatabase::size_of(const ObjectId& id) const
{
    const auto oid = to_oid(id);
    std::size_t size = 0;
    git_object_t type = GIT_OBJECT_INVALID;
    return git_odb_read_header(&size, &type, opened_->get(), &oid) == 0 ? std::optional(size) : std::nullopt;
}

std::string ObjectDatabase::read(const ObjectId& id) const
{
    const auto oid = to_oid(id);
    git_odb_object* raw = nullptr;
    check_libgit2(git_odb_read(&raw, opened_->get(), &oid), "read an object");
    const Handle<git_odb_object, git_odb_object_free> object(raw);
    return {static_cast<const char*>(git_odb_object_data(raw)), git_odb_object_size(raw)};
}

std::vector<ObjectDatabase::Item> ObjectDatabase::read_tree(const ObjectId& id) const
{
    const auto oid = to_oid(id);
    opened_->get();
    git_tree* raw = nullptr;
    check_libgit2(git_tree_lookup(&raw, opened_->repository.get(), &oid), "read a tree");
    const Handle<git_tree, git_tree_free> tree(raw);
    std::vector<Item> items(git_tree_entrycount(raw));
    for (std::size_t i = 0; i < items.size(); ++i) {
        const auto* entry = git_tree_entry_byindex(raw, i);
        items[i] = {git_tree_entry_name(entry), {}, git_tree_entry_filemode(entry)};
        std::memcpy(items[i].id.bytes.data(), git_tree_entry_id(entry)->id, items[i].id.bytes.size());
    }
    return items;
}

bool ObjectDatabase::has_seen(const ObjectId& id) const
{
    const auto oid = to_oid(id);
    return git_odb_exists_ext(opened_->get(), &oid, GIT_ODB_LOOKUP_NO_REFRESH) == 1;
}

ObjectId ObjectDatabase::write(const char* type, std::string_view content) const
{
    const auto id = ObjectId::of(type, content);
    if (git_oid written{}; !has_seen(id))
        check_libgit2(
            git_odb_write(&written, opened_->get(), content.data(), content.size(), git_object_string2type(type)),
            "store an object");
    return id;
}

} // namespace git_sandbox
