#include "git_sandbox/base/file_lock.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

#include <sys/file.h>

namespace git_sandbox {

FileLock FileLock::wait_for(const fs::path& path)
{
    fs::create_directories(path.parent_path());
    auto file = open_file(path, O_RDWR | O_CREAT);
    while (::flock(file.get(), LOCK_EX) != 0)
        if (errno != EINTR)
            throw_errno("lock", path.string());
    return FileLock(std::move(file));
}

std::optional<FileLock> FileLock::try_take(const fs::path& path)
{
    auto file = open_file(path, O_RDWR | O_CREAT);
    if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0)
        return FileLock(std::move(file));
    if (errno != EWOULDBLOCK)
        throw_errno("lock", path.string());
    return std::nullopt;
}

} // namespace git_sandbox
