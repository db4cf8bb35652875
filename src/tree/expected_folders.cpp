#include "git_sandbox/tree/expected_folders.hpp"

#include "ignore_rules.hpp"

#include <set>

namespace git_sandbox {

Strings expected_dependency_folders(const Repository& repository, const View& surveyed,
                                    const Settings::Storage& settings)
{
    // Each costs a volume, so a repository that holds hundreds of sample projects gets only the shallowest.
    constexpr std::size_t most = 24;
    std::map<std::string_view, std::string_view> folder_for;
    for (const auto& pair : settings.expected_folders)
        folder_for.insert(cut(pair, "="));
    std::set<std::pair<std::ptrdiff_t, std::string>> by_depth;
    for (const auto& entry : surveyed.entries) {
        auto marker = folder_for.find(file_name(entry.path));
        if (marker == folder_for.end() && !contains(entry.path, "/"))
            marker = folder_for.find("/" + entry.path);
        if (marker == folder_for.end() || entry.is_ignored() || entry.has(Entry::nested) || settings.share_dependencies)
            continue;
        auto folder = join_path(parent_folder(entry.path), marker->second);
        if (surveyed.find(folder) == nullptr)
            by_depth.emplace(std::ranges::count(folder, '/'), folder);
    }
    Strings probes;
    for (const auto& candidate : by_depth)
        probes.push_back(probe_in(candidate.second));
    IgnoreRules rules(repository, repository.root());
    rules.add_repository("", repository.git());
    const auto ignored = rules.ignored(probes);
    Strings folders;
    for (std::size_t i = 0; i < probes.size() && folders.size() < most; ++i)
        if (ignored[i])
            folders.emplace_back(parent_folder(probes[i]));
    return folders;
}

} // namespace git_sandbox
