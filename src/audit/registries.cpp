#include "registries.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/curl.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/base/url.hpp"
#include "lookup_cache.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

std::string crates_index_path(const std::string& name)
{
    if (name.size() < 3)
        return fmt::format("{}/{}", name.size(), name);
    return name.size() == 3 ? fmt::format("../{}", name[0], name)
                            : fmt::format("{}/{}/{}", name.substr(0, 2), name.substr(2, 2), name);
}

std::string go_proxy_path(const std::string& name)
{
    std::string escaped;
    for (const char letter : name)
        escaped += letter >= 'A' && letter <= 'Z' ? "!" + lowercase({&letter, 1}) : std::string(1, letter);
    return escaped + "/@v/list";
}

/// Empty where there is no registry to ask.
std::string page_of(const DependencyChange& change, const Settings::Audit& settings)
{
    static const Pattern plain_name(R"(^@?\w[\w.~-]*(?:[/:]\w[\w.~-]*)*$)");
    const auto& name = change.registry_name;
    if (!plain_name.found_in(name))
        return {};
    const auto at = [&](const char* registry, const std::string& path) {
        const auto base = trim(settings.registries.at(registry), "/");
        return base.empty() ? "" : fmt::format("{}/{}", base, path);
    };
    const auto& ecosystem = change.ecosystem;
    if (ecosystem == "npm")
        return at("npm", replace_all(name, "/", "%2f"));
    if (ecosystem == "PyPI")
        return at("pypi", name + "/?format=application/vnd.pypi.simple.v1%2Bjson");
    if (ecosystem == "crates.io")
        return at("crates", crates_index_path(lowercase(name)));
    if (ecosystem == "Go")
        return at("go", go_proxy_path(name));
    if (ecosystem == "RubyGems")
        return at("rubygems", "api/v1/versions/" + name + ".json");
    if (ecosystem == "Packagist")
        return at("packagist", "p2/" + name + ".json");
    if (ecosystem == "NuGet")
        return at("nuget", lowercase(name) + "/index.json");
    if (ecosystem == "Maven")
        return at("maven", fmt::format("{}/{}/maven-metadata.xml", replace_all(cut(name, ":").first, ".", "/"),
                                       cut(name, ":").second));
    return {};
}

/// The day of the earliest release on the page, counted from 1970; 0 where it gives no dates.
std::int64_t first_release_day(std::string_view page)
{
    static const Pattern dated(R"re("(?:created|created_at|upload-time|pubtime|time)"\s*:\s*"(\d{4})-(\d\d)-(\d\d))re");
    std::int64_t first = 0;
    for (const auto& match : dated.find_all(page)) {
        const auto number = [&](std::size_t group) { return static_cast<int>(parse_number(match[group]).value_or(1)); };
        const auto day =
            std::chrono::sys_days(std::chrono::year(number(1)) / number(2) / number(3)).time_since_epoch().count();
        if (first == 0 || day < first)
            first = day;
    }
    return first;
}

Json look_up(const std::string& page)
{
    const auto reply = http_request(page, "", std::chrono::seconds(5));
    if (reply.status == 200)
        return {{"exists", true}, {"first_day", first_release_day(reply.body)}};
    if (reply.status == 404 || reply.status == 410)
        return {{"exists", false}};
    return {{"failure", reply.status == 0 ? reply.body : fmt::format("status {}", reply.status)}};
}

} // namespace

void add_registry_facts(const std::vector<DependencyChange*>& changes, const Settings::Audit& settings,
                        Strings& not_checked)
{
    constexpr std::size_t most_lookups = 48;
    std::map<std::string, std::vector<DependencyChange*>> by_page;
    for (auto* change : changes)
        if (const auto page = change->is_direct && change->change == "added" ? page_of(*change, settings) : "";
            !page.empty())
            by_page[page].push_back(change);
    if (by_page.empty())
        return;

    LookupCache cache("registries");
    Strings pages;
    for (const auto& entry : by_page)
        pages.push_back(entry.first);
    std::vector<Json> answers(pages.size());
    parallel_for(
        pages.size(),
        [&](std::size_t i) {
            if (settings.offline || i >= most_lookups)
                answers[i] = {{"failure", settings.offline ? "offline" : "too many new packages"}};
            else if (answers[i] = cache.find(without_credentials(pages[i])); answers[i].is_null())
                answers[i] = look_up(pages[i]);
        },
        16);

    std::map<std::string, Strings> names_by_failure;
    for (std::size_t i = 0; i < pages.size(); ++i) {
        const auto& answer = answers[i];
        const auto& name = by_page[pages[i]].front()->registry_name;
        if (answer.contains("failure")) {
            names_by_failure[answer["failure"]].push_back(name);
            continue;
        }
        if (cache.find(without_credentials(pages[i])).is_null())
            cache.put(without_credentials(pages[i]), answer);
        const auto age = (unix_time() / 86400) - answer.value("first_day", std::int64_t{0});
        for (auto* change : by_page[pages[i]]) {
            if (answer["exists"] == false)
                change->flags.push_back(
                    {"not-found", "does not exist at " + Url::parse(pages[i]).value_or(Url{}).host, true});
            else if (age < std::int64_t{settings.young_days})
                change->flags.push_back(
                    {"young",
                     fmt::format("first published {} ago",
                                 counted(static_cast<std::size_t>(std::max<std::int64_t>(age, 0)), "day")),
                     true});
        }
    }
    for (const auto& [failure, names] : names_by_failure)
        not_checked.push_back(fmt::format("existence and age of {}: {}", join_some(names), failure));
    if (!settings.offline)
        cache.save();
}

} // namespace git_sandbox
