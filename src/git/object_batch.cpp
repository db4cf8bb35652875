#include "git_sandbox/git/object_batch.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/base/units.hpp"
#include "libgit2.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <zlib.h>

namespace git_sandbox {

namespace {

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

/// An entry of a pack, as gitformat-pack(5) has it.
std::string packed_form(const char* type, std::string_view content)
{
    std::string entry(
        1, static_cast<char>(static_cast<unsigned>(git_object_string2type(type)) << 4U | (content.size() & 15U)));
    for (auto rest = content.size() >> 4U; rest > 0; rest >>= 7U) {
        entry.back() = static_cast<char>(static_cast<unsigned char>(entry.back()) | 0x80U);
        entry += static_cast<char>(rest & 0x7fU);
    }
    const auto start = entry.size();
    auto size = compressBound(content.size());
    entry.resize(start + size);
    if (compress2(reinterpret_cast<Bytef*>(&entry[start]), &size, reinterpret_cast<const Bytef*>(content.data()),
                  content.size(), Z_BEST_SPEED) != Z_OK)
        throw Error("cannot compress an object");
    entry.resize(start + size);
    return entry;
}

void write_pack_header(int pack, std::uint32_t count)
{
    const std::array words{htonl(0x5041434b), htonl(2), htonl(count)};
    ::lseek(pack, 0, SEEK_SET);
    write_all(pack, {reinterpret_cast<const char*>(words.data()), sizeof words});
}

} // namespace

ObjectBatch::ObjectBatch(Git git, const ObjectDatabase& known, fs::path target)
    : git_(std::move(git)), known_(known), target_(std::move(target))
{
    git_.environment["GIT_OBJECT_DIRECTORY"] = target_.string();
}

ObjectId ObjectBatch::add(const char* type, std::string_view content)
{
    constexpr std::size_t most_loose = 100;
    const auto id = ObjectId::of(type, content);
    const bool is_known = known_.has_seen(id);
    const bool is_whole = is_known && known_.size_of(id) == content.size();
    std::unique_lock lock(mutex_);
    if (!ids_.insert(id).second || is_whole)
        return id;
    // A damaged loose object is not written over, but one in a pack is found first.
    if (!pack_ && !is_known && loose_.size() < most_loose && content.size() <= large_file_size / 32) {
        loose_.emplace_back(type, content);
        return id;
    }
    lock.unlock();
    const auto packed = packed_form(type, content);
    lock.lock();
    add_to_pack(packed);
    return id;
}

void ObjectBatch::add_to_pack(std::string_view packed)
{
    if (!pack_) {
        const TempFolder unnamed(target_);
        pack_ = open_file(unnamed.path() / "pack", O_RDWR | O_CREAT);
        write_pack_header(pack_.get(), 0);
    }
    write_all(pack_.get(), packed);
    ++packed_count_;
}

ObjectId ObjectBatch::add_tree(std::span<const TreeItem> files)
{
    // A tree is written after those below it, as git does too, so below one that is there nothing needs a look.
    const std::function<void(const Tree&)> add_missing = [&](const Tree& tree) {
        if (!known_.has_seen(tree.id))
            std::ranges::for_each(tree.subtrees, std::cref(add_missing));
        add("tree", tree.content);
    };
    const auto top = lay_out(files, 0);
    add_missing(top);
    return top.id;
}

ObjectId ObjectBatch::add_commit(const ObjectId& tree, const std::vector<ObjectId>& parents, std::string_view message)
{
    auto commit = fmt::format("tree {}\n", tree.hex());
    for (const auto& parent : parents)
        if (parent)
            commit += fmt::format("parent {}\n", parent.hex());
    return add("commit",
               commit + fmt::format("author {0}\ncommitter {0}\n\n{1}\n",
                                    fmt::format("git-sandbox <git-sandbox@localhost> {} +0000", unix_time()), message));
}

void ObjectBatch::write()
{
    const ObjectDatabase target(target_);
    for (const auto& [type, content] : std::exchange(loose_, {})) {
        if (pack_)
            add_to_pack(packed_form(type, content));
        else
            target.write(type, content);
    }
    if (const auto pack = std::move(pack_)) {
        write_pack_header(pack.get(), std::exchange(packed_count_, 0));
        write_all(pack.get(), Digest(Digest::Kind::sha1).add_file(pack.get()).bytes());
        ::lseek(pack.get(), 0, SEEK_SET);
        if (run_attached(git_.command({"index-pack", "--stdin"}),
                         {pack.get(), open_file("/dev/null", O_WRONLY).get()}) != 0)
            throw Error("git cannot store a pack in " + target_.string(), "free some disk space");
    }
}

bool ObjectBatch::is_still_there() const
{
    const ObjectDatabase afresh(target_);
    return std::ranges::all_of(ids_, [&](const ObjectId& id) { return afresh.contains(id); });
}

} // namespace git_sandbox
