#pragma once

#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

#include <set>
#include <unordered_set>

namespace git_sandbox {

/// The copy that an earlier isolated run had. A new copy takes from it only what has not been touched since it was
/// written, by ctime, so not even an attribute or a hard link of that run's comes along.
class SpareCopy {
public:
    /// Takes the repository's spare, if it has one, for a copy of these entries that will be in `folder`.
    SpareCopy(const Repository& repository, const std::vector<Entry>& wanted, const fs::path& folder);

    /// Puts the entry in the new copy, with all below it, or returns false. Asked for each entry in turn.
    bool supply(Entry& entry, int root);
    void remove_rest() const;

    /// Makes a copy the spare, unless there is one. `listing` is the view that `copy_tree` gave of it.
    static void keep(const Repository& repository, const fs::path& folder, const fs::path& listing,
                     const std::vector<Change>& changes);
    static void remove(const Repository& repository);

private:
    void note_difference(std::string_view path);

    fs::path folder_;
    Fd root_;
    View written_;
    std::optional<PathCursor<Entry>> next_written_;
    /// With the folders above them.
    std::set<std::string, std::less<>> differing_;
    std::unordered_set<std::string_view> supplied_folders_;
};

} // namespace git_sandbox
