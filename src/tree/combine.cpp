#include "git_sandbox/tree/combine.hpp"

namespace git_sandbox {

void Combined::add(const Repository& repository, const std::vector<Change>& later)
{
    std::vector<Change> all;
    auto next = changes.begin();
    for (auto change : later) {
        for (; next != changes.end() && next->path() < change.path(); ++next)
            all.push_back(*next);
        if (next != changes.end() && next->path() == change.path()) {
            const auto& earlier = *next++;
            const bool is_reviewed = change.of_content() && !change.is_ignored();
            const auto start = merge_sides(repository, earlier.after, change.before, earlier.before);
            if (!start && is_reviewed)
                entangled.push_back(change.path());
            change.before = start ? *start : is_reviewed ? earlier.before : change.before;
        }
        if (!same(change.before, change.after))
            all.push_back(std::move(change));
    }
    all.insert(all.end(), next, changes.end());
    changes = std::move(all);
    sort_unique(entangled);
}

std::vector<Change> overridden(std::vector<Change> changes, const std::vector<Change>& others)
{
    std::erase_if(changes, [&](const Change& change) { return find_by_path(others, change.path()) != nullptr; });
    append(changes, others);
    std::ranges::sort(changes, {}, &Change::path);
    return changes;
}

} // namespace git_sandbox
