#include "git_sandbox/tree/entry.hpp"

#include "git_sandbox/git/object_database.hpp"
#include "git_sandbox/tree/tree_path.hpp"

namespace git_sandbox {

std::uint32_t Entry::git_mode() const
{
    if (kind == Kind::symlink)
        return symlink_mode;
    return (permissions & S_IXUSR) != 0 ? executable_mode : file_mode;
}

bool Entry::same_as(const Entry& other) const
{
    if (kind != other.kind)
        return false;
    if (is_opaque())
        return identity.inode == other.identity.inode;
    // A symlink's mode means nothing, and differs between systems.
    return (permissions == other.permissions || kind == Kind::symlink) && (!has_content() || same_content(other));
}

bool Entry::looks_like(const Entry& other) const
{
    return kind == other.kind && identity.size == other.identity.size && mtime_ns == other.mtime_ns;
}

Entry Entry::of(std::string path, const struct stat& facts)
{
    const auto mode = facts.st_mode;
    const auto kind = is_dot_git(file_name(path)) ? Kind::dot_git
                      : S_ISREG(mode)             ? Kind::file
                      : S_ISDIR(mode)             ? Kind::folder
                      : S_ISLNK(mode)             ? Kind::symlink
                      : S_ISFIFO(mode)            ? Kind::fifo
                                                  : Kind::special;
    return {.path = std::move(path),
            .identity = FileIdentity::of(facts),
            .mtime_ns = modified_ns(facts),
            .permissions = static_cast<std::uint16_t>(mode & 07777U),
            .kind = kind};
}

bool Entry::must_be_private() const
{
    return status >= Status::newly_ignored || identity.size > large_file_size ||
           (flags & (secret | filtered | nested | masked | unsettled)) != 0;
}

} // namespace git_sandbox
