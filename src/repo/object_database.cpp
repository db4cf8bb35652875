#include "git_sandbox/repo/object_database.hpp"

#include "git_sandbox/base/units.hpp"
#include "libgit2.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <mutex>

namespace git_sandbox {

struct ObjectDatabase::Opened {
    fs::path folder;
    std::once_flag once;
    Handle<git_odb, git_odb_free> odb;

    git_odb* get()
    {
        std::call_once(once, [&] {
            start_libgit2();
            git_odb* raw = nullptr;
            check_libgit2(git_odb_open(&raw, folder.c_str()), "open the repository's objects");
            odb.reset(raw);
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

bool is_present(git_odb* odb, const ObjectId& id)
{
    const auto oid = to_oid(id);
    return git_odb_exists_ext(odb, &oid, GIT_ODB_LOOKUP_NO_REFRESH) == 1;
}

ObjectId write_object(git_odb* odb, git_object_t type, std::string_view content)
{
    const auto id = ObjectId::of(git_object_type2string(type), content);
    if (git_oid written{}; !is_present(odb, id))
        check_libgit2(git_odb_write(&written, odb, content.data(), content.size(), type), "store an object");
    return id;
}

/// A tree and those below it, laid out and named in memory.
struct Tree {
    std::string content;
    std::vector<Tree> subtrees;
    ObjectId id;
};

// Sorted whole paths are already in git's tree order.
Tree lay_out(std::span<const TreeItem> files, std::size_t prefix_length)
{
    Tree tree;
    while (!files.empty()) {
        const auto& first = files.front();
        const auto slash = first.path.find('/', prefix_length);
        std::size_t count = 1;
        auto id = first.id;
        if (slash != std::string_view::npos) {
            const auto folder = first.path.substr(0, slash + 1);
            count = static_cast<std::size_t>(
                std::ranges::partition_point(files,
                                             [&](const TreeItem& file) { return file.path.starts_with(folder); }) -
                files.begin());
            id = tree.subtrees.emplace_back(lay_out(files.first(count), slash + 1)).id;
        }
        tree.content.append(slash != std::string_view::npos ? "40000 "
                            : first.mode == file_mode       ? "100644 "
                                                            : fmt::format("{:o} ", first.mode));
        tree.content.append(first.path.substr(prefix_length, slash - prefix_length)).append(1, '\0').append(id.raw());
        files = files.subspan(count);
    }
    tree.id = ObjectId::of("tree", tree.content);
    return tree;
}

/// A tree is written after those below it, as git does too, so below one that is present nothing needs a look.
void write_missing(git_odb* odb, const Tree& tree)
{
    if (is_present(odb, tree.id))
        return;
    for (const auto& subtree : tree.subtrees)
        write_missing(odb, subtree);
    write_object(odb, GIT_OBJECT_TREE, tree.content);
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

ObjectId ObjectDatabase::write_blob(std::string_view content) const
{
    return write_object(opened_->get(), GIT_OBJECT_BLOB, content);
}

ObjectId ObjectDatabase::write_tree(std::span<const TreeItem> files) const
{
    const auto tree = lay_out(files, 0);
    write_missing(opened_->get(), tree);
    return tree.id;
}

ObjectId ObjectDatabase::write_commit(const ObjectId& tree, const std::vector<ObjectId>& parents,
                                      std::string_view message) const
{
    auto commit = fmt::format("tree {}\n", tree.hex());
    for (const auto& parent : parents)
        if (parent)
            commit += fmt::format("parent {}\n", parent.hex());
    commit += fmt::format("author {0}\ncommitter {0}\n\n{1}\n",
                          fmt::format("git-sandbox <git-sandbox@localhost> {} +0000", unix_time()), message);
    return write_object(opened_->get(), GIT_OBJECT_COMMIT, commit);
}

} // namespace git_sandbox
