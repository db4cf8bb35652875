#include "git_sandbox/tree/repository.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/git/blobs.hpp"

namespace git_sandbox {

Repository::Repository(Git git)
    : git_(std::move(git)), objects_(git_.common_dir / "objects"), store_(git_.common_dir / "sandbox" / "store")
{
}

std::optional<Git> Repository::git_at(const std::string& prefix) const
{
    if (prefix.empty())
        return git_;
    const auto is_real_folder =
        static_cast<bool>(open_beneath(open_file(root(), O_RDONLY).get(), prefix, O_RDONLY | O_DIRECTORY));
    auto git = is_real_folder ? Git::open_nested(root() / prefix) : std::nullopt;
    if (git)
        git->timeout = git_.timeout;
    return git;
}

std::string Repository::tree_path(const std::string& typed) const
{
    const auto absolute = fs::absolute(typed).lexically_normal();
    auto path = relative_within(absolute, root());
    if (!path)
        path = relative_within(fs::weakly_canonical(absolute.parent_path()) / absolute.filename(), root());
    if (!path)
        throw Error(fmt::format("{} is outside the work tree", typed));
    return *path;
}

fs::path Repository::sandbox_folder() const
{
    auto folder = git_.common_dir / "sandbox";
    if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
        throw_errno("make", folder.string());
    return folder;
}

namespace {

void require_id(const Entry& stored, const ObjectId& found)
{
    if (found != stored.id)
        throw Error(fmt::format("the stored copy of {} is damaged", stored.path));
}

} // namespace

bool Repository::is_whole(const Entry& stored) const
{
    if (stored.storage != Entry::Storage::repository)
        return stored.is_stored() && store_.is_whole(stored.id);
    try {
        if (stored.identity.size > large_file_size)
            return objects_.contains(stored.id);
        read(stored);
        return true;
    } catch (const Error&) {
        return false;
    }
}

std::string Repository::read(const Entry& stored) const
{
    if (stored.storage == Entry::Storage::repository)
        return objects_.read(stored.id);
    auto content = read_file(store_.path_of(stored.id)).value_or("");
    require_id(stored, ObjectId::of("blob", content));
    return content;
}

void Repository::copy_to(const Entry& stored, int fd) const
{
    if (stored.identity.size <= large_file_size)
        return write_all(fd, read(stored));
    if (stored.storage == Entry::Storage::private_store)
        copy_contents(open_file(store_.path_of(stored.id), O_RDONLY).get(), fd);
    else // libgit2 cannot stream an object out of a pack.
        output_of(git_.command({"cat-file", "blob", stored.id.hex()}),
                  {.on_output = [&](std::string_view block) { write_all(fd, block); }});
    require_id(stored, ObjectId::of_file(fd, static_cast<std::uint64_t>(status_of(fd).st_size)));
}

Entry Repository::with_content(Entry entry, std::string_view content) const
{
    entry.id = store_.add(content);
    entry.storage = Entry::Storage::private_store;
    entry.identity = {.size = content.size()};
    return entry;
}

std::optional<Entry> Repository::entry_for(const IndexEntry& blob) const
{
    if (!blob.id || blob.mode == gitlink_mode)
        return std::nullopt;
    const bool is_link = blob.mode == symlink_mode;
    const Entry entry{.path = blob.path,
                      .identity = {.size = objects_.size_of(blob.id).value_or(0)},
                      .id = blob.id,
                      .permissions = static_cast<std::uint16_t>(is_link ? 0777U : blob.mode & 0777U),
                      .kind = is_link ? Entry::Kind::symlink : Entry::Kind::file,
                      .status = Entry::Status::tracked,
                      .storage = Entry::Storage::repository};
    // Git fetches what a partial clone lacks.
    return objects_.contains(blob.id) ? entry : with_content(entry, read_blob(git_, blob.id));
}

} // namespace git_sandbox
