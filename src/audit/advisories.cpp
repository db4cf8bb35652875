#include "advisories.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/curl.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/url.hpp"
#include "lookup_cache.hpp"
#include "osv_database.hpp"

#include <deque>

namespace git_sandbox {

namespace {

Json query_for(const DependencyChange& change)
{
    Json query{{"package", {{"name", change.registry_name}, {"ecosystem", change.ecosystem}}}};
    // OSV writes Go's versions without their "v".
    if (!change.exact_version.empty())
        query["version"] =
            change.exact_version.substr(change.ecosystem == "Go" && change.exact_version.starts_with('v') ? 1 : 0);
    return query;
}

std::string compact(const Json& value)
{
    return value.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json post_batch(const std::string& server, const Json& queries)
{
    const auto reply =
        http_request(server + "/v1/querybatch", compact({{"queries", queries}}), std::chrono::seconds(8));
    if (reply.status != 200)
        throw Error(
            fmt::format("{} gave {}", without_credentials(server),
                        reply.status == 0 ? "no answer: " + reply.body : fmt::format("status {}", reply.status)));
    auto results = member(parse_json(reply.body), "results");
    if (!results.is_array() || results.size() != queries.size())
        throw Error(without_credentials(server) + " gave an answer that is not OSV's");
    return results;
}

std::vector<Strings> ask_server(const std::vector<DependencyChange*>& changes, const std::string& server)
{
    constexpr std::size_t batch_size = 1000;
    constexpr int most_pages = 50;

    struct Question {
        std::size_t index;
        Json query;
        int page;
    };

    LookupCache cache(server);
    std::vector<Strings> ids(changes.size());
    std::deque<Question> open;
    for (std::size_t i = 0; i < changes.size(); ++i) {
        const auto known = cache.find(compact(query_for(*changes[i])));
        if (known.is_null())
            open.push_back({i, query_for(*changes[i]), 1});
        ids[i] = strings_of(known);
    }
    while (!open.empty()) {
        auto queries = Json::array();
        for (std::size_t i = 0; i < std::min(open.size(), batch_size); ++i)
            queries.push_back(open[i].query);
        for (const auto& result : post_batch(server, queries)) {
            auto question = std::move(open.front());
            open.pop_front();
            for (const auto& advisory : member(result, "vulns"))
                ids[question.index].push_back(text_of(advisory, "id"));
            question.query["page_token"] = text_of(result, "next_page_token");
            if (text_of(result, "next_page_token").empty())
                cache.put(compact(query_for(*changes[question.index])), ids[question.index]);
            else if (++question.page > most_pages)
                throw Error("OSV's answer does not end");
            else
                open.push_back(std::move(question));
        }
    }
    cache.save();
    return ids;
}

} // namespace

bool is_in_osv(const std::string& ecosystem)
{
    static const Strings covered{"npm",       "PyPI",  "crates.io", "Go",          "RubyGems",
                                 "Packagist", "Maven", "NuGet",     "ConanCenter", "GitHub Actions"};
    return has(covered, ecosystem);
}

void add_advisories(const std::vector<DependencyChange*>& changes, const Settings::Audit& settings)
{
    if (settings.offline && settings.database.empty())
        throw Error("offline");
    const auto ids = settings.database.empty() ? ask_server(changes, std::string(trim(settings.osv_url, "/")))
                                               : search_osv_database(expand_home(settings.database), changes);
    for (std::size_t i = 0; i < changes.size(); ++i) {
        auto& change = *changes[i];
        Strings malware;
        Strings flaws;
        for (const auto& id : ids[i])
            (id.starts_with("MAL-") ? malware : flaws).push_back(id);
        // For a range the answer covers every version there has been, so it says little of the one installed.
        const bool is_exact = !change.exact_version.empty();
        if (!malware.empty())
            change.flags.push_back(
                {"malware", (is_exact ? "known malware: " : "has had a release that is malware: ") + join_some(malware),
                 true});
        if (!flaws.empty() && is_exact)
            change.flags.push_back({"vulnerable", "known vulnerabilities: " + join_some(flaws), change.is_direct});
    }
}

} // namespace git_sandbox
