#include "folder_clone.hpp"

#include "git_sandbox/base/by_path.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

namespace git_sandbox::guest {
namespace {

std::uint64_t stamp_of(std::string path, const wire::Facts& original, const wire::Facts& clone)
{
    for (const auto* facts : {&original, &clone})
        path.append(reinterpret_cast<const char*>(facts), sizeof *facts);
    return std::hash<std::string>{}(path);
}

bool set_mtime(int root, const std::string& path, std::int64_t mtime_ns)
{
    return ::utimensat(root, path.c_str(), both_times(mtime_ns).data(), AT_SYMLINK_NOFOLLOW) == 0;
}

wire::Facts facts_named(const std::vector<wire::Item>& sorted, const std::string& name)
{
    const auto* found = find_by_path(sorted, name);
    return found != nullptr ? found->facts : wire::Facts{};
}

} // namespace

FolderClone::FolderClone(std::string from, std::string to, std::vector<std::uint64_t> known_stamps)
    : from_(std::move(from)), to_(std::move(to)), source_(::open(from_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
      target_(::open(to_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)), known_(std::move(known_stamps))
{
    std::ranges::sort(known_);
}

bool FolderClone::make_folder(const std::string& path, const wire::Facts& there) const
{
    if (!there.is(S_IFDIR))
        return remove_all(target_.get(), path) && ::mkdirat(target_.get(), path.c_str(), S_IRWXU) == 0;
    return (there.mode & S_IRWXU) == S_IRWXU || ::fchmodat(target_.get(), path.c_str(), S_IRWXU, 0) == 0;
}

bool FolderClone::make_file(const std::string& path, const wire::Facts& original) const
{
    // An agent may be at work in the source, and a write within the same tick would not show in the stamp.
    wait_for_clock_to_pass(original.ctime_ns);
    std::error_code failure;
    const auto from = from_ + "/" + path;
    const auto to = to_ + "/" + path;
    if (original.is(S_IFLNK))
        std::filesystem::copy_symlink(from, to, failure);
    else
        std::filesystem::copy_file(from, to, failure);
    return !failure && set_mtime(target_.get(), path, original.mtime_ns);
}

void FolderClone::bring_folder(const std::string& folder, const wire::Facts& original, const AddJob& add)
{
    Names wanted_names;
    Names present_names;
    auto wanted = read_folder(source_.get(), folder, wanted_names);
    const auto present = read_folder(target_.get(), folder, present_names);
    if (!wanted || !present) {
        const std::scoped_lock lock(mutex_);
        return failed_.push_back(folder);
    }
    std::erase_if(*wanted, [](const wire::Item& item) { return !item.facts.has_content() && !item.facts.is(S_IFDIR); });
    bool is_whole = true;
    for (const auto& item : *present)
        if (facts_named(*wanted, item.path).mode == 0)
            is_whole &= remove_all(target_.get(), path_in(folder, item.path));

    std::vector<std::uint64_t> made;
    const auto settle = [&](const std::string& path, const wire::Facts& facts, const wire::Facts& there,
                            const auto& make) {
        if (const auto stamp = stamp_of(path, facts, there); std::ranges::binary_search(known_, stamp))
            made.push_back(stamp);
        else if (make())
            made.push_back(stamp_of(path, facts, facts_of(target_.get(), path)));
        else
            is_whole = false;
    };
    for (const auto& item : *wanted) {
        const auto path = path_in(folder, item.path);
        const auto there = facts_named(*present, item.path);
        if (item.facts.has_content())
            settle(path, item.facts, there,
                   [&] { return (there.mode == 0 || remove_all(target_.get(), path)) && make_file(path, item.facts); });
        else if (make_folder(path, there))
            add([this, &add, path, facts = item.facts] { bring_folder(path, facts, add); });
        else
            is_whole = false;
    }
    settle(folder, original, facts_of(target_.get(), folder), [&] {
        return ::fchmodat(target_.get(), folder.c_str(), original.mode & 0777U, 0) == 0 &&
               set_mtime(target_.get(), folder, original.mtime_ns);
    });
    const std::scoped_lock lock(mutex_);
    stamps.insert(stamps.end(), made.begin(), made.end());
    if (!is_whole)
        failed_.push_back(folder);
}

std::vector<std::string> FolderClone::bring(const std::vector<std::string>& folders)
{
    std::vector<std::string> missed;
    in_parallel([&](const AddJob& add) {
        for (const auto& folder : folders) {
            const auto original = facts_of(source_.get(), folder);
            if (original.is(S_IFDIR) && make_folder(folder, facts_of(target_.get(), folder)))
                add([this, &add, folder, original] { bring_folder(folder, original, add); });
            else
                missed.push_back(folder);
        }
    });
    for (const auto& folder : folders)
        if (std::ranges::any_of(failed_, [&](const auto& path) { return (path + "/").starts_with(folder + "/"); }))
            missed.push_back(folder);
    return missed;
}

} // namespace git_sandbox::guest
