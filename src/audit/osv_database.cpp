#include "osv_database.hpp"

#include "git_sandbox/audit/versions.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

namespace git_sandbox {

namespace {

std::string index_key(const std::string& ecosystem, const std::string& name)
{
    return ecosystem == "PyPI" ? replace_all(replace_all(lowercase(name), "_", "-"), ".", "-") : lowercase(name);
}

Json read_advisory(const fs::path& file)
{
    return Json::parse(read_file(file).value_or(""), nullptr, false);
}

/// File names by package. npm's export has some 200,000 files, so this is kept until the folder changes.
Json index_of(const fs::path& folder, const std::string& ecosystem)
{
    if (!fs::is_directory(folder))
        throw Error(fmt::format("the database has no folder {}", folder.string()));
    const auto file = cache_folder() / "osv" / (short_hash(folder.string()) + ".json");
    const auto stamp = identity_of(fs::canonical(folder)).ctime_ns;
    if (auto cached = load_json(file); member(cached, "stamp") == stamp)
        return std::move(cached["files"]);
    auto files = Json::object();
    for (const auto& entry : fs::directory_iterator(folder)) {
        const auto advisory = entry.path().extension() == ".json" ? read_advisory(entry) : Json();
        if (advisory.is_discarded())
            throw Error(entry.path().string() + " is not JSON");
        for (const auto& affected : member(advisory, "affected"))
            files[index_key(ecosystem, text_of(member(affected, "package"), "name"))].push_back(
                entry.path().filename().string());
    }
    if (files.empty())
        throw Error(fmt::format("{} holds no advisories; unpack the export there", folder.string()));
    save_json(file, {{"stamp", stamp}, {"files", files}});
    return files;
}

/// The OSV schema's own algorithm: walk the events in version order.
bool is_in_range(const Json& range, const std::string& ecosystem, const std::string& version)
{
    if (text_of(range, "type") == "GIT")
        return false;
    const std::string order = text_of(range, "type") == "SEMVER" ? "npm" : ecosystem;
    std::vector<std::pair<std::string, std::string>> events;
    for (const auto& event : member(range, "events"))
        for (const auto* kind : {"introduced", "fixed", "last_affected"})
            if (event.contains(kind))
                events.emplace_back(kind, text_of(event, kind));
    std::ranges::stable_sort(events, [&](const auto& left, const auto& right) {
        return right.second != "0" &&
               (left.second == "0" || std::is_lt(compare_versions(order, left.second, right.second)));
    });
    bool is_affected = false;
    for (const auto& [kind, bound] : events) {
        const auto place = bound == "0" ? std::weak_ordering::greater : compare_versions(order, version, bound);
        if (kind == "last_affected" ? std::is_gt(place) : std::is_gteq(place))
            is_affected = kind == "introduced";
    }
    return is_affected;
}

bool affects(const Json& advisory, const DependencyChange& change)
{
    const auto& version = change.exact_version;
    return !advisory.contains("withdrawn") &&
           std::ranges::any_of(member(advisory, "affected"), [&](const Json& affected) {
               const auto& package = member(affected, "package");
               if (text_of(package, "ecosystem") != change.ecosystem ||
                   index_key(change.ecosystem, text_of(package, "name")) !=
                       index_key(change.ecosystem, change.registry_name))
                   return false;
               return version.empty() ||
                      std::ranges::any_of(strings_of(member(affected, "versions")),
                                          [&](const auto& listed) {
                                              return std::is_eq(compare_versions(change.ecosystem, listed, version));
                                          }) ||
                      std::ranges::any_of(member(affected, "ranges"), [&](const Json& range) {
                          return is_in_range(range, change.ecosystem, version);
                      });
           });
}

} // namespace

std::vector<Strings> search_osv_database(const fs::path& folder, const std::vector<DependencyChange*>& changes)
{
    std::map<std::string, Json> indexes;
    std::vector<Strings> ids;
    for (const auto* change : changes) {
        const auto& ecosystem = change->ecosystem;
        if (!indexes.contains(ecosystem))
            indexes[ecosystem] = index_of(folder / ecosystem, ecosystem);
        auto& found = ids.emplace_back();
        for (const auto& name : strings_of(member(indexes[ecosystem], index_key(ecosystem, change->registry_name))))
            if (const auto advisory = read_advisory(folder / ecosystem / name); affects(advisory, *change))
                found.push_back(text_of(advisory, "id"));
        sort_unique(found);
    }
    return ids;
}

} // namespace git_sandbox
