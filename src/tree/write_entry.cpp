#include "git_sandbox/tree/write_entry.hpp"

#include <fcntl.h>

#include <thread>

namespace git_sandbox {

using Kind = Entry::Kind;

void write_entry(const Repository& repository, int root, const TreePath& path, const Entry& entry)
{
    const auto parent = open_beneath(root, std::string(parent_folder(path.text())), O_RDONLY | O_DIRECTORY);
    const std::string name(file_name(path.text()));
    bool made = false;
    if (entry.kind == Kind::folder) {
        made = ::mkdirat(parent.get(), name.c_str(), 0700) == 0;
    } else if (entry.kind == Kind::symlink) {
        made = ::symlinkat(repository.read(entry).c_str(), parent.get(), name.c_str()) == 0;
    } else if (entry.kind == Kind::fifo) {
        made = ::mkfifoat(parent.get(), name.c_str(), 0600) == 0 &&
               ::fchmodat(parent.get(), name.c_str(), entry.permissions, 0) == 0;
    } else if (const Fd file{::openat(parent.get(), name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600)}) {
        repository.copy_to(entry, file.get());
        made = ::fchmod(file.get(), entry.permissions) == 0;
    }
    if (!made)
        throw_errno("write", entry.path);
}

} // namespace git_sandbox
