#include "copy_files.hpp"

#include "git_sandbox/base/fd.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <ctime>
#include <system_error>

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

std::int64_t file_clock_ns()
{
    timespec now{};
    ::clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return nanoseconds(now);
}

std::vector<std::string> names_in(int folder)
{
    std::vector<std::string> names;
    DIR* stream = ::fdopendir(::fcntl(folder, F_DUPFD_CLOEXEC, 0));
    if (stream == nullptr)
        throw std::system_error(errno, std::generic_category());
    while (const auto* entry = ::readdir(stream))
        if (const std::string_view name = entry->d_name; name != "." && name != "..")
            names.emplace_back(name);
    ::closedir(stream);
    std::ranges::sort(names);
    return names;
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

std::array<timespec, 2> both_times(std::int64_t mtime_ns)
{
    // Before 1970 the seconds are negative, and the rest must not be.
    const std::chrono::nanoseconds whole(mtime_ns);
    const auto seconds = std::chrono::floor<std::chrono::seconds>(whole);
    const timespec time{seconds.count(), (whole - seconds).count()};
    return {time, time};
}

std::int64_t wait_for_clock_to_pass(std::int64_t ctime_ns)
{
    // The clock may have been set back, so there is an end to it.
    for (int tries = 0; file_clock_ns() <= ctime_ns && tries < 25; ++tries)
        ::usleep(500);
    return file_clock_ns();
}

std::optional<std::vector<wire::Item>> read_folder(int root, const std::string& folder, Names& names)
{
    // With room for one more name, a path is still one that the system takes.
    constexpr std::size_t longest_folder = 3600;
    if (folder.size() >= longest_folder)
        return std::nullopt;
    std::vector<wire::Item> items;
    const auto opened = open_folder(root, folder);
    if (!opened)
        return errno == ENOENT || errno == ENOTDIR ? std::optional(items) : std::nullopt;
    const int fd = opened.get();
    // Some file systems keep whole seconds, and a change within the same one would not show.
    const auto settled_ns = file_clock_ns() - 2'000'000'000;
    if (const auto own = facts_of(fd); own.inode != names.of_folder.inode || own.ctime_ns != names.of_folder.ctime_ns)
        names = {names_in(fd), own.ctime_ns < settled_ns ? own : wire::Facts{}};
    items.reserve(names.all.size());
    for (const auto& name : names.all) {
        auto facts = facts_of(fd, name);
        const std::uint32_t needed = facts.is(S_IFDIR) ? S_IRUSR | S_IXUSR : facts.is(S_IFREG) ? S_IRUSR : 0;
        if ((facts.mode & needed) != needed && ::fchmodat(fd, name.c_str(), facts.mode | needed, 0) == 0)
            facts = facts_of(fd, name);
        if (facts.mode != 0)
            items.push_back({name, facts});
    }
    return items;
}

std::string path_in(const std::string& folder, const std::string& name)
{
    return folder.empty() ? name : folder + "/" + name;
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
