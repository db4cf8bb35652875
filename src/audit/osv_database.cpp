#include "osv_database.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

namespace git_sandbox {

namespace {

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
            files[comparable_name(ecosystem, text_of(member(affected, "package"), "name"))].push_back(
                entry.path().filename().string());
    }
    if (files.empty())
        throw Error(fmt::format("{} holds no advisories; unpack the export there", folder.string()));
    save_json(file, {{"stamp", stamp}, {"files", files}});
    return files;
}

} // namespace

std::vector<Advisories> search_osv_database(const fs::path& folder, const std::vector<DependencyChange*>& changes)
{
    std::map<std::string, Json> indexes;
    std::vector<Advisories> ids;
    for (const auto* change : changes) {
        const auto& ecosystem = change->ecosystem;
        if (!indexes.contains(ecosystem))
            indexes[ecosystem] = index_of(folder / ecosystem, ecosystem);
        auto& found = ids.emplace_back();
        auto names = strings_of(member(indexes[ecosystem], comparable_name(ecosystem, change->registry_name)));
        sort_unique(names);
        for (const auto& name : names)
            found.add(read_advisory(folder / ecosystem / name), *change);
    }
    return ids;
}

} // namespace git_sandbox
