#include "git_sandbox/repo/repository.hpp"

#include "git_sandbox/base/error.hpp"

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
    return is_real_folder ? Git::open_nested(root() / prefix) : std::nullopt;
}

fs::path Repository::sandbox_folder() const
{
    auto folder = git_.common_dir / "sandbox";
    if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST)
        throw_errno("make", folder.string());
    return folder;
}

std::string Repository::read(const Entry& stored) const
{
    if (stored.storage == Entry::Storage::repository)
        return objects_.read(stored.id);
    return read_all(open_file(store_.path_of(stored.id), O_RDONLY).get());
}

void Repository::copy_to(const Entry& stored, int fd) const
{
    if (stored.storage == Entry::Storage::private_store)
        copy_contents(open_file(store_.path_of(stored.id), O_RDONLY).get(), fd);
    else if (stored.identity.size <= large_file_size)
        write_all(fd, read(stored));
    else // libgit2 cannot stream an object out of a pack.
        output_of(git_.command({"cat-file", "blob", stored.id.hex()}),
                  {.on_output = [&](std::string_view block) { write_all(fd, block); }});
}

Entry Repository::with_content(Entry entry, std::string_view content) const
{
    entry.id = store_.add(content);
    entry.storage = Entry::Storage::private_store;
    entry.identity = {.size = content.size()};
    return entry;
}

} // namespace git_sandbox
