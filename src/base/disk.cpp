#include "git_sandbox/base/disk.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/process.hpp"

#include <fcntl.h>

namespace git_sandbox {

#ifdef __APPLE__

void sync_file_system(const fs::path& folder)
{
    ::sync();
    if (::fcntl(open_file(folder, O_RDONLY).get(), F_FULLFSYNC) != 0)
        throw_errno("sync", folder.string());
}

void reserve_space(const fs::path& file, std::uint64_t size)
{
    fstore_t request{F_ALLOCATEALL, F_PEOFPOSMODE, 0, static_cast<off_t>(size), 0};
    const auto opened = open_file(file, O_WRONLY | O_CREAT);
    if (::fcntl(opened.get(), F_PREALLOCATE, &request) == 0)
        ::ftruncate(opened.get(), request.fst_length);
}

std::set<std::uint64_t> open_inodes(const fs::path& tree)
{
    std::set<std::uint64_t> inodes;
    const auto listing = capture({{"lsof", "-nP", "-Fi", "+D", tree}}).out;
    for (const auto line : lines(listing))
        if (line.starts_with('i'))
            inodes.insert(parse_number(line.substr(1)).value_or(0));
    return inodes;
}

#else

void sync_file_system(const fs::path& folder)
{
    if (::syncfs(open_file(folder, O_RDONLY).get()) != 0)
        throw_errno("sync", folder.string());
}

void reserve_space(const fs::path& file, std::uint64_t size)
{
    ::fallocate(open_file(file, O_WRONLY | O_CREAT).get(), 0, 0, static_cast<off_t>(size));
}

std::set<std::uint64_t> open_inodes(const fs::path& tree)
{
    const auto device = status_of(open_file(tree, O_RDONLY).get()).st_dev;
    std::set<std::uint64_t> inodes;
    for (const auto& process : list_folder(open_file("/proc", O_RDONLY).get())) {
        std::error_code gone;
        for (fs::directory_iterator link("/proc/" + process + "/fd", gone), end; parse_number(process) && link != end;
             link.increment(gone))
            if (struct stat status{}; ::stat(link->path().c_str(), &status) == 0 && status.st_dev == device)
                inodes.insert(status.st_ino);
    }
    return inodes;
}

#endif

} // namespace git_sandbox
