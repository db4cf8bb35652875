#include "git_sandbox/tree/spare_copy.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/tree/walk.hpp"

namespace git_sandbox {

namespace {

constexpr const char* spare_name = "spare";

Fd folder_above(int root, std::string_view path)
{
    return open_beneath(root, std::string(parent_folder(path)), O_RDONLY | O_DIRECTORY);
}

} // namespace

SpareCopy::SpareCopy(const Repository& repository, const std::vector<Entry>& wanted, const fs::path& folder)
    : folder_(folder.parent_path() / spare_name)
{
    // Of several runs that start at once, one gets it.
    if (::rename((repository.sandbox_folder() / spare_name).c_str(), folder_.c_str()) != 0)
        return;
    try {
        written_ = View::load(folder_ / "listing");
        pair_by_path(written_.entries, wanted, [&](const Entry* written, const Entry* entry) {
            if (written == nullptr || entry == nullptr || !written->same_as(*entry))
                note_difference((written != nullptr ? written : entry)->path);
        });
        pair_by_path(written_.entries, walk(folder_ / "tree", "", {}), [&](const Entry* written, const Entry* found) {
            if (written == nullptr || found == nullptr || written->identity != found->identity ||
                !written->identity.is_older_than(written_.clock_ns))
                note_difference((written != nullptr ? written : found)->path);
        });
        next_written_.emplace(written_.entries);
        root_ = open_file(folder_ / "tree", O_RDONLY | O_DIRECTORY);
    } catch (const Error& failure) {
        log_line("spare copy", failure.what());
    }
}

void SpareCopy::note_difference(std::string_view path)
{
    while (!path.empty() && differing_.emplace(path).second)
        path = parent_folder(path);
}

bool SpareCopy::supply(Entry& entry, int root)
{
    if (!root_ || differing_.contains(entry.path))
        return false;
    const auto* written = next_written_->find(entry.path);
    if (supplied_folders_.contains(parent_folder(entry.path))) {
        entry.identity = written->identity;
    } else {
        const std::string name(file_name(entry.path));
        const auto target = folder_above(root, entry.path);
        struct stat status{};
        if (::renameat(folder_above(root_.get(), entry.path).get(), name.c_str(), target.get(), name.c_str()) != 0)
            return false;
        ::fstatat(target.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW);
        entry.identity = FileIdentity::of(status);
    }
    if (entry.kind == Entry::Kind::folder)
        supplied_folders_.insert(written->path);
    return true;
}

void SpareCopy::remove_rest() const
{
    try {
        remove_tree(folder_);
    } catch (const Error& failure) {
        log_line("spare copy", failure.what());
    }
}

void SpareCopy::keep(const Repository& repository, const fs::path& folder, const fs::path& listing,
                     const std::vector<Change>& changes)
{
    const auto draft = folder.parent_path() / spare_name;
    try {
        // What the run made would only take up room.
        const auto root = open_file(folder, O_RDONLY | O_DIRECTORY);
        for (const auto& change : changes)
            if (const auto above = change.before ? Fd() : folder_above(root.get(), change.path()))
                remove_tree_at(above.get(), std::string(file_name(change.path())));
        fs::create_directory(draft);
        fs::rename(folder, draft / "tree");
        fs::copy_file(listing, draft / "listing");
        fs::rename(draft, repository.sandbox_folder() / spare_name);
    } catch (const std::exception& failure) {
        log_line("spare copy", failure.what());
    }
}

void SpareCopy::remove(const Repository& repository)
{
    // Not in place, where a run that starts could take it half way.
    const TempFolder doomed(repository.sandbox_folder());
    ::rename((repository.sandbox_folder() / spare_name).c_str(), (doomed.path() / spare_name).c_str());
}

} // namespace git_sandbox
