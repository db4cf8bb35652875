#include "git_sandbox/tree/classify_new.hpp"

#include "ignore_rules.hpp"

namespace git_sandbox {
namespace {

bool is_staged(const View& base, const Entry& entry)
{
    const auto& owner = base.repository_of(entry.path);
    const auto path = entry.path.substr(owner.prefix.empty() ? 0 : owner.prefix.size() + 1);
    if (entry.has_content())
        return owner.staged(path) != nullptr || owner.unfinished.conflicts.contains(path);
    return !all_below(*owner.index, path).empty();
}

} // namespace

View ignore_files_of(const View& view)
{
    View rules;
    std::ranges::copy_if(view.entries, std::back_inserter(rules.entries),
                         [](const Entry& entry) { return file_name(entry.path) == ".gitignore"; });
    return rules;
}

void classify_new(const Repository& repository, const View& base, const View& rules, const std::vector<Entry*>& entries)
{
    using Status = Entry::Status;
    std::vector<Entry*> unknown;
    Strings paths;
    for (auto* entry : entries) {
        if (!base.repository_of(entry->path).prefix.empty())
            entry->set(Entry::nested);
        const auto* old = base.find(entry->path);
        if (is_staged(base, *entry)) {
            entry->status = Status::tracked;
        } else if (old != nullptr && old->is_ignored() && old->has_content() == entry->has_content()) {
            entry->status = old->status;
        } else {
            unknown.push_back(entry);
            paths.push_back(entry->is_opaque() ? probe_in(entry->path)
                                               : entry->path + (entry->has_content() ? "" : "/"));
        }
    }
    if (unknown.empty())
        return;
    IgnoreRules asked(repository, repository.root());
    for (const auto& state : base.repositories)
        if (const auto git = repository.git_at(state.prefix))
            asked.add_repository(state.prefix, *git);
    const auto now = asked.ignored_in(rules, paths);
    const auto earlier = ignore_files_of(base);
    const auto then = changes_between(earlier, rules).empty() ? now : asked.ignored_in(earlier, paths);
    for (std::size_t i = 0; i < unknown.size(); ++i)
        unknown[i]->status = unknown[i]->is_opaque() && (now[i] || then[i]) ? Status::rebuildable
                             : !now[i]                                      ? Status::untracked
                             : then[i]                                      ? Status::ignored
                                                                            : Status::newly_ignored;
}

} // namespace git_sandbox
