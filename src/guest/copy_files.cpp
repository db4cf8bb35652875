#include "copy_files.hpp"

#include "git_sandbox/base/fd.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <ctime>

namespace git_sandbox::guest {
namespace {

std::int64_t nanoseconds(const timespec& time)
{
    return static_cast<std::int64_t>((static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) + time.tv_nsec);
}

wire::Facts facts_from(const struct stat& status)
{
    return {status.st_ino, static_cast<std::uint64_t>(status.st_size), nanoseconds(status.st_ctim),
            nanoseconds(status.st_mtim), status.st_mode};
}

Fd open_folder(int parent, const std::string& path)
{
    return Fd(::openat(parent, path.empty() ? "." : path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

std::vector<std::string> names_in(int folder)
{
    std::vector<std::string> names;
    DIR* stream = ::fdopendir(::fcntl(folder, F_DUPFD_CLOEXEC, 0));
    if (stream == nullptr)
        return names;
    while (const auto* entry = ::readdir(stream))
        if (const std::string_view name = entry->d_name; name != "." && name != "..")
            names.emplace_back(name);
    ::closedir(stream);
    return names;
}

void walk_in(int folder, const std::string& prefix, const Visit& visit)
{
    // With room for one more name, a path is still one that the system takes.
    constexpr std::size_t longest_folder = 3600;
    for (const auto& name : names_in(folder)) {
        auto facts = facts_of(folder, name);
        const std::uint32_t needed = facts.is(S_IFDIR) ? S_IRUSR | S_IXUSR : facts.is(S_IFREG) ? S_IRUSR : 0;
        if ((facts.mode & needed) != needed && ::fchmodat(folder, name.c_str(), facts.mode | needed, 0) == 0)
            facts = facts_of(folder, name);
        const auto path = prefix + name;
        if (facts.mode == 0 || !visit(path, facts) || !facts.is(S_IFDIR))
            continue;
        errno = 0;
        if (const auto inner = path.size() < longest_folder ? open_folder(folder, name + "/.") : Fd()) {
            walk_in(inner.get(), path + "/", visit);
        } else if (errno != ENOENT && errno != ENOTDIR) {
            facts.flags |= wire::Facts::unreadable;
            visit(path, facts);
        }
    }
}

} // namespace

wire::Facts facts_of(int folder, const std::string& path)
{
    struct stat status{};
    return ::fstatat(folder, path.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 ? facts_from(status) : wire::Facts{};
}

wire::Facts facts_of(int fd)
{
    struct stat status{};
    return ::fstat(fd, &status) == 0 ? facts_from(status) : wire::Facts{};
}

bool is_unchanged(const wire::Facts& one, const wire::Facts& other)
{
    return one.mode == other.mode && (!one.has_content() || (one.inode == other.inode && one.size == other.size &&
                                                             one.ctime_ns == other.ctime_ns));
}

std::int64_t wait_for_clock_to_pass(std::int64_t ctime_ns)
{
    // The clock may have been set back, so there is an end to it.
    timespec now{};
    for (int tries = 0; ::clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0 && nanoseconds(now) <= ctime_ns && tries < 25;
         ++tries)
        ::usleep(500);
    return nanoseconds(now);
}

void walk(int root, const std::string& folder, const Visit& visit)
{
    if (const auto opened = open_folder(root, folder))
        walk_in(opened.get(), folder.empty() ? "" : folder + "/", visit);
}

bool remove_all(int folder, const std::string& path)
{
    if (::unlinkat(folder, path.c_str(), 0) == 0 || errno == ENOENT || errno == ENOTDIR)
        return true;
    if (!facts_of(folder, path).is(S_IFDIR))
        return false;
    ::fchmodat(folder, path.c_str(), 0700, 0);
    if (const auto inner = open_folder(folder, path))
        for (const auto& name : names_in(inner.get()))
            remove_all(inner.get(), name);
    return ::unlinkat(folder, path.c_str(), AT_REMOVEDIR) == 0;
}

} // namespace git_sandbox::guest
