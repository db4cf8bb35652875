#include "git_sandbox/repo/private_store.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

namespace git_sandbox {

ObjectId PrivateStore::add(std::string_view content) const
{
    const auto id = ObjectId::of("blob", content);
    if (!contains(id))
        write_file(path_of(id), content);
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
