#include "git_sandbox/base/file_lock.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

#include <sys/file.h>

namespace git_sandbox {

namespace {

Fd locked(const fs::path& path, int kind)
{
    fs::create_directories(path.parent_path());
    auto file = open_file(path, O_RDWR | O_CREAT);
    while (::flock(file.get(), kind) != 0)
        if (errno != EINTR)
            throw_errno("lock", path.string());
    return file;
}

} // namespace

FileLock FileLock::wait_for(const fs::path& path)
{
    return FileLock(locked(path, LOCK_EX));
}

FileLock FileLock::share(const fs::path& path)
{
    return FileLock(locked(path, LOCK_SH));
}

std::optional<FileLock> FileLock::try_take(const fs::path& path)
{
    fs::create_directories(path.parent_path());
    auto file = open_file(path, O_RDWR | O_CREAT);
    if (::flock(file.get(), LOCK_EX | LOCK_NB) == 0)
        return FileLock(std::move(file));
    if (errno != EWOULDBLOCK)
        throw_errno("lock", path.string());
    return std::nullopt;
}

} // namespace git_sandbox
