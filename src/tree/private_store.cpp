#include "git_sandbox/tree/private_store.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

#include <fcntl.h>

#include <array>

namespace git_sandbox {

namespace {

/// Any later write, or a truncation, moves the time on.
void seal(const fs::path& file)
{
    const std::array<timespec, 2> epoch{};
    ::utimensat(AT_FDCWD, file.c_str(), epoch.data(), 0);
}

} // namespace

bool PrivateStore::is_whole(const ObjectId& id) const
{
    const Fd file(::open(path_of(id).c_str(), O_RDONLY | O_CLOEXEC));
    if (file && ObjectId::of_file(file.get(), static_cast<std::uint64_t>(status_of(file.get()).st_size)) == id)
        return true;
    // So that the next snapshot stores it again.
    ::unlink(path_of(id).c_str());
    return false;
}

bool PrivateStore::contains(const ObjectId& id, std::uint64_t size) const
{
    struct stat status{};
    if (::stat(path_of(id).c_str(), &status) != 0 || static_cast<std::uint64_t>(status.st_size) != size)
        return false;
    if (modified_ns(status) == 0)
        return true;
    const bool is_good = is_whole(id);
    seal(path_of(id));
    return is_good;
}

ObjectId PrivateStore::add(std::string_view content) const
{
    const auto id = ObjectId::of("blob", content);
    if (!contains(id, content.size())) {
        write_file(path_of(id), content);
        seal(path_of(id));
    }
    return id;
}

ObjectId PrivateStore::add_file(int fd) const
{
    fs::create_directories(folder_);
    auto draft = (folder_ / ".draft-XXXXXX").string();
    const Fd copy(::mkostemp(draft.data(), O_CLOEXEC));
    if (!copy)
        throw_errno("write in", folder_.string());
    try {
        copy_contents(fd, copy.get());
        const auto id = ObjectId::of_file(copy.get(), static_cast<std::uint64_t>(status_of(copy.get()).st_size));
        seal(draft);
        fs::rename(draft, path_of(id));
        return id;
    } catch (const std::exception&) {
        ::unlink(draft.c_str());
        throw;
    }
}

std::uint64_t PrivateStore::keep_only(const std::set<ObjectId>& wanted) const
{
    std::uint64_t freed = 0;
    std::error_code missing;
    for (const auto& file : fs::directory_iterator(folder_, missing)) {
        if (wanted.contains(ObjectId::from_hex(file.path().filename().string())))
            continue;
        freed += file.file_size();
        fs::remove(file.path());
    }
    return freed;
}

} // namespace git_sandbox
