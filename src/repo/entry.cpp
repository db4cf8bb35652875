#include "git_sandbox/repo/entry.hpp"

#include "git_sandbox/repo/object_database.hpp"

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
    if (kind == Kind::dot_git || kind == Kind::closed_folder)
        return identity.inode == other.identity.inode;
    return permissions == other.permissions && (!has_content() || same_content(other));
}

} // namespace git_sandbox
