#include "git_sandbox/base/files.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/handle.hpp"

#include <dirent.h>

#include <array>
#include <cerrno>
#include <climits>
#include <thread>

namespace git_sandbox {

FileIdentity FileIdentity::of(const struct stat& status)
{
    const auto changed = change_time(status);
    return {status.st_ino, static_cast<std::uint64_t>(status.st_size),
            (changed.tv_sec * 1'000'000'000) + changed.tv_nsec};
}

std::int64_t modified_ns(const struct stat& status)
{
    const auto time = modification_time(status);
    // An agent can set a time that does not fit.
    return static_cast<std::int64_t>((static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000) + time.tv_nsec);
}

bool FileIdentity::is_older_than(std::int64_t clock_ns) const
{
    // A round ctime comes from a file system that counts in whole seconds, or in pairs of them.
    const std::int64_t tick = ctime_ns % 1'000'000'000 == 0 ? 2'000'000'000 : 0;
    return ctime_ns + tick < clock_ns;
}

FileIdentity identity_of(const fs::path& path)
{
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0 ? FileIdentity::of(status) : FileIdentity{};
}

std::int64_t file_clock_ns(const fs::path& folder)
{
    const auto probe = open_file(folder / "clock", O_WRONLY | O_CREAT);
    // Linux gives a fine-grained time only to a file whose times were read since it last changed.
    status_of(probe.get());
    ::futimens(probe.get(), nullptr);
    return FileIdentity::of(status_of(probe.get())).ctime_ns;
}

Fd open_file(const fs::path& path, int flags, mode_t mode)
{
    Fd file(::open(path.c_str(), flags | O_CLOEXEC, mode));
    if (!file)
        throw_errno("open", path.string());
    return file;
}

Fd open_regular_beneath(int folder, const std::string& path)
{
    auto file = open_beneath(folder, path, O_RDONLY | O_NONBLOCK);
    if (file && !S_ISREG(status_of(file.get()).st_mode)) {
        file.reset();
        errno = EINVAL;
    }
    return file;
}

std::optional<std::string> read_link_beneath(int folder, const std::string& path)
{
    const auto parent = open_beneath(folder, std::string(parent_folder(path)), O_RDONLY | O_DIRECTORY);
    std::string target(PATH_MAX, '\0');
    const auto length = ::readlinkat(parent.get(), std::string(file_name(path)).c_str(), target.data(), target.size());
    return length < 0 ? std::nullopt : std::optional(target.substr(0, static_cast<std::size_t>(length)));
}

struct stat status_of(int fd)
{
    struct stat status{};
    if (::fstat(fd, &status) != 0)
        throw_errno("inspect", "an open file");
    return status;
}

Strings list_folder(int folder)
{
    const Handle<DIR, closedir> stream(::fdopendir(::fcntl(folder, F_DUPFD_CLOEXEC, 0)));
    if (!stream)
        throw_errno("list", "a folder");
    Strings names;
    for (errno = 0; const auto* entry = ::readdir(stream.get()); errno = 0)
        if (const std::string_view name = entry->d_name; name != "." && name != "..")
            names.emplace_back(name);
    if (errno != 0)
        throw_errno("list", "a folder");
    return names;
}

std::size_t read_up_to(int fd, char* buffer, std::size_t size)
{
    std::size_t filled = 0;
    while (filled < size) {
        const auto count = ::read(fd, buffer + filled, size - filled);
        if (count == 0)
            break;
        if (count > 0)
            filled += static_cast<std::size_t>(count);
        else if (errno != EINTR)
            throw_errno("read", "a file");
    }
    return filled;
}

void read_blocks(int fd, const std::function<void(std::string_view)>& take)
{
    std::array<char, 65536> block;
    for (auto count = block.size(); count == block.size();) {
        count = read_up_to(fd, block.data(), block.size());
        take({block.data(), count});
    }
}

std::string read_all(int fd)
{
    std::string bytes;
    bytes.reserve(static_cast<std::size_t>(status_of(fd).st_size));
    read_blocks(fd, [&](std::string_view block) { bytes += block; });
    return bytes;
}

std::optional<std::string> read_file(const fs::path& path)
{
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (file)
        return read_all(file.get());
    if (errno != ENOENT && errno != ENOTDIR)
        throw_errno("read", path.string());
    return std::nullopt;
}

std::string read_pipe(const fs::path& path, std::chrono::seconds patience)
{
    const auto pipe = open_file(path, O_RDONLY | O_NONBLOCK);
    const auto began = std::chrono::steady_clock::now();
    const auto waited = [&] { return std::chrono::steady_clock::now() - began; };
    std::string bytes;
    for (std::array<char, 65536> block; waited() < patience;) {
        // It reads as ended before the writer has opened it, too.
        const auto count = ::read(pipe.get(), block.data(), block.size());
        if (bytes.size() >= (1U << 20U) || (count == 0 && (!bytes.empty() || waited() > std::chrono::seconds(1))))
            return bytes;
        if (count > 0)
            bytes.append(block.data(), static_cast<std::size_t>(count));
        else
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return "";
}

void write_all(int fd, std::string_view bytes)
{
    while (!bytes.empty()) {
        const auto count = ::write(fd, bytes.data(), bytes.size());
        if (count >= 0)
            bytes.remove_prefix(static_cast<std::size_t>(count));
        else if (errno != EINTR)
            throw_errno("write", "a file");
    }
}

void write_file(const fs::path& path, std::string_view bytes, mode_t mode)
{
    fs::create_directories(path.parent_path());
    auto draft = (path.parent_path() / ".draft-XXXXXX").string();
    const Fd file(::mkostemp(draft.data(), O_CLOEXEC));
    if (!file)
        throw_errno("write", path.string());
    try {
        write_all(file.get(), bytes);
        if (::fchmod(file.get(), mode) != 0 || ::rename(draft.c_str(), path.c_str()) != 0)
            throw_errno("write", path.string());
    } catch (const Error&) {
        ::unlink(draft.c_str());
        throw;
    }
}

void write_synced(const fs::path& path, std::string_view bytes)
{
    const fs::path draft = path.string() + ".new";
    write_file(draft, bytes);
    if (::fsync(open_file(draft, O_RDONLY).get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0 ||
        ::fsync(open_file(path.parent_path(), O_RDONLY).get()) != 0)
        throw_errno("write", path.string());
}

void append_line(const fs::path& path, std::string_view line)
{
    fs::create_directories(path.parent_path());
    write_all(open_file(path, O_WRONLY | O_CREAT | O_APPEND).get(), fmt::format("{}\n", line));
}

void copy_if_present(const fs::path& from, const fs::path& to)
{
    if (!fs::exists(from))
        return;
    copy_contents(open_file(from, O_RDONLY).get(), open_file(to, O_WRONLY | O_CREAT).get());
    fs::last_write_time(to, fs::last_write_time(from));
}

void copy_contents(int from, int to)
{
    ::lseek(from, 0, SEEK_SET);
    copy_in_kernel(from, to);
    // Whatever the kernel would not copy, as between two file systems.
    read_blocks(from, [&](std::string_view block) { write_all(to, block); });
}

void remove_tree_at(int folder, const std::string& name)
{
    if (::unlinkat(folder, name.c_str(), 0) == 0 || errno == ENOENT)
        return;
    const auto enter = [](int parent, const std::string& child) {
        ::fchmodat(parent, child.c_str(), 0700, AT_SYMLINK_NOFOLLOW);
        Fd inner(::openat(parent, child.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        if (!inner)
            throw_errno("remove", child);
        return inner;
    };
    // Each level is moved up to the top in its turn, since depth would use up descriptors and stack.
    const auto top = enter(folder, name);
    for (auto waiting = list_folder(top.get()); !waiting.empty();) {
        const auto child = std::move(waiting.back());
        waiting.pop_back();
        if (::unlinkat(top.get(), child.c_str(), 0) == 0)
            continue;
        const auto inner = enter(top.get(), child);
        for (const auto& below : list_folder(inner.get())) {
            if (::unlinkat(inner.get(), below.c_str(), 0) == 0)
                continue;
            const auto& lifted =
                waiting.emplace_back(fmt::format(".removing-{}", status_of(enter(inner.get(), below).get()).st_ino));
            if (::renameat(inner.get(), below.c_str(), top.get(), lifted.c_str()) != 0)
                throw_errno("remove", below);
        }
        ::unlinkat(top.get(), child.c_str(), AT_REMOVEDIR);
    }
    if (::unlinkat(folder, name.c_str(), AT_REMOVEDIR) != 0)
        throw_errno("remove", name);
}

void link_or_copy(const fs::path& from, const fs::path& to)
{
    fs::create_directories(to.parent_path());
    if (::link(from.c_str(), to.c_str()) != 0)
        fs::copy_file(from, to);
}

void remove_tree(const fs::path& path)
{
    remove_tree_at(AT_FDCWD, path.string());
}

} // namespace git_sandbox
