#include "git_sandbox/tree/copy.hpp"

#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/tree/mover.hpp"
#include "git_sandbox/tree/spare_copy.hpp"

#include <fcntl.h>

#include <thread>

namespace git_sandbox {

using Kind = Entry::Kind;

void write_entry(const Repository& repository, int root, const TreePath& path, const Entry& entry, int same_content)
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
        if (same_content >= 0)
            copy_contents(same_content, file.get());
        else
            repository.copy_to(entry, file.get());
        made = ::fchmod(file.get(), entry.permissions) == 0;
    }
    if (!made)
        throw_errno("write", entry.path);
}

View copy_tree(const Repository& repository, View snapshot, const fs::path& folder, Spare use)
{
    auto& entries = snapshot.entries;
    std::erase_if(entries, [](const Entry& entry) {
        return entry.status == Entry::Status::generated || (entry.kind != Kind::folder && !entry.is_stored());
    });
    fs::create_directories(folder);
    const auto root = open_file(folder, O_RDONLY | O_DIRECTORY);
    auto spare = use == Spare::take ? std::make_optional<SpareCopy>(repository, entries, folder) : std::nullopt;
    std::vector<Entry*> folders;
    std::vector<Entry*> files;
    for (auto& entry : entries) {
        entry.flags &= static_cast<unsigned char>(~Entry::foreign_owner);
        if (spare && spare->supply(entry, root.get()))
            continue;
        (entry.kind == Kind::folder ? folders : files).push_back(&entry);
        if (entry.kind == Kind::folder)
            write_entry(repository, root.get(), TreePath(entry.path), entry);
    }
    if (spare)
        spare->remove_rest();

    // The work tree's own file is the quicker source, where it is provably the same.
    const auto source_root = open_file(repository.root(), O_RDONLY | O_DIRECTORY);
    parallel_for(files.size(), [&](std::size_t i) {
        auto& entry = *files[i];
        const auto original = open_regular_beneath(source_root.get(), entry.path);
        const auto is_unchanged = [&] {
            return original && FileIdentity::of(status_of(original.get())) == entry.identity &&
                   entry.identity.is_older_than(snapshot.clock_ns);
        };
        const bool from_source = is_unchanged();
        write_entry(repository, root.get(), TreePath(entry.path), entry, from_source ? original.get() : -1);
        if (from_source && !is_unchanged() && fs::remove(folder / entry.path))
            write_entry(repository, root.get(), TreePath(entry.path), entry);
        entry.identity = identity_of(folder / entry.path);
    });
    const Mover mover(repository, folder);
    for (auto entry = folders.rbegin(); entry != folders.rend(); ++entry) {
        mover.set_permissions({.path = (*entry)->path}, (*entry)->permissions);
        (*entry)->identity = identity_of(folder / (*entry)->path);
    }
    // A kernel's longest tick. What was written in the same one as the clock is read would count as touched.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    snapshot.clock_ns = file_clock_ns(repository.sandbox_folder());
    return snapshot;
}

} // namespace git_sandbox
