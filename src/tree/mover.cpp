#include "git_sandbox/tree/mover.hpp"

#include "git_sandbox/tree/tree_path.hpp"

#include <fcntl.h>

namespace git_sandbox {

namespace {

/// A folder that is writable for as long as this lives. Renaming needs that of the folder itself, too.
class Writable {
public:
    explicit Writable(Fd folder)
        : folder_(std::move(folder)), mode_(folder_ ? status_of(fd()).st_mode & 07777U : S_IWUSR)
    {
        if ((mode_ & S_IWUSR) == 0)
            ::fchmod(fd(), mode_ | S_IRWXU);
    }

    Writable(const Writable&) = delete;
    Writable& operator=(const Writable&) = delete;

    ~Writable()
    {
        if ((mode_ & S_IWUSR) == 0)
            ::fchmod(fd(), mode_);
    }

    int fd() const { return folder_.get(); }

    mode_t mode() const { return mode_; }

private:
    Fd folder_;
    mode_t mode_;
};

Fd open_parent(const fs::path& root, const TreePath& path)
{
    const Fd top(::open(root.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    return top ? open_beneath(top.get(), std::string(parent_folder(path.text())), O_RDONLY | O_DIRECTORY) : Fd();
}

Fd make_parent(const fs::path& root, const TreePath& path)
{
    fs::create_directories(root);
    auto folder = open_file(root, O_RDONLY | O_DIRECTORY);
    for (const auto part : split(parent_folder(path.text()), "/")) {
        ::mkdirat(folder.get(), std::string(part).c_str(), 0700);
        folder = open_beneath(folder.get(), std::string(part), O_RDONLY | O_DIRECTORY);
    }
    return folder;
}

} // namespace

std::optional<Entry> Mover::find(const Place& place) const
{
    struct stat status{};
    const auto folder = open_parent(root_of(place), TreePath(place.path));
    if (!folder ||
        ::fstatat(folder.get(), std::string(file_name(place.path)).c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0)
        return std::nullopt;
    return Entry::of(place.path, status);
}

void Mover::move(const Place& from, const Place& to) const
{
    const Writable source(open_parent(root_of(from), TreePath(from.path)));
    const Writable target((to.folder.empty() ? open_parent : make_parent)(root_of(to), TreePath(to.path)));
    const std::string old_name(file_name(from.path));
    const std::string new_name(file_name(to.path));
    const Writable itself(open_beneath(source.fd(), old_name, O_RDONLY | O_DIRECTORY));
    if (find(to))
        throw Error(to.path + " has appeared meanwhile", "run the command again");
    if (::renameat(source.fd(), old_name.c_str(), target.fd(), new_name.c_str()) == 0)
        return;
    if (errno != EXDEV)
        throw_errno("move", from.folder.empty() ? from.path : to.path);
    // A linked worktree can be on another file system. Both folders have just been reached through no symlink.
    output_of({{"mv", root_of(from) / from.path, root_of(to) / to.path}});
    if (const Fd moved = open_beneath(target.fd(), new_name, O_RDONLY | O_DIRECTORY); moved && itself.fd() >= 0)
        ::fchmod(moved.get(), itself.mode());
}

void Mover::set_permissions(const Place& place, unsigned permissions) const
{
    const auto folder = open_parent(root_of(place), TreePath(place.path));
    const auto file = open_beneath(folder.get(), std::string(file_name(place.path)), O_RDONLY | O_NONBLOCK);
    if (!file || ::fchmod(file.get(), permissions) != 0)
        throw_errno("set the mode of", place.path);
}

} // namespace git_sandbox
