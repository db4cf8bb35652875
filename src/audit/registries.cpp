#include "registries.hpp"

#include "ecosystems.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/curl.hpp"
#include "git_sandbox/base/parallel.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/base/url.hpp"
#include "lookup_cache.hpp"

#include <fmt/format.h>

#include <thread>

namespace git_sandbox {

namespace {

std::string crates_index_path(const std::string& name)
{
    if (name.size() < 3)
        return fmt::format("{}/{}", name.size(), name);
    return name.size() == 3 ? fmt::format("3/{}/{}", name[0], name)
                            : fmt::format("{}/{}/{}", name.substr(0, 2), name.substr(2, 2), name);
}

std::string go_proxy_path(const std::string& name)
{
    std::string escaped;
    for (const char letter : name)
        escaped += letter >= 'A' && letter <= 'Z' ? "!" + lowercase({&letter, 1}) : std::string(1, letter);
    return escaped;
}

/// A package that the project newly asks for by its name in a registry.
bool is_to_look_up(const DependencyChange& change)
{
    static const Pattern plain_name(R"(^@?\w[\w.~-]*(?:[/:]\w[\w.~-]*)*$)");
    return change.is_direct && change.change == "added" && plain_name.found_in(change.registry_name) &&
           !known(change.ecosystem, "pages").empty();
}

/// Where to look for it, in turn. None where its registry's address is not known.
Strings pages_of(const DependencyChange& change, const Settings::Audit& settings)
{
    Strings pages;
    for (const auto& form : strings_of(known(change.ecosystem, "pages"))) {
        const auto page = with_names(form, change.registry_name, "");
        const auto [registry, path] = cut(std::string_view(page).substr(1), "}");
        // A run that was stored before a registry was known has no address for it.
        if (const auto base = settings.registries.find(std::string(registry));
            base != settings.registries.end() && !base->second.empty())
            pages.push_back(fmt::format("{}{}", trim(base->second, "/"), path));
    }
    return pages;
}

/// The day of the earliest release on the page, counted from 1970; 0 where it gives no dates.
std::int64_t first_release_day(std::string_view page)
{
    static const Pattern dated(
        R"re("(?:created|created_at|upload-time|pubtime|time|published|inserted_at)"\s*:\s*"(\d{4})-(\d\d)-(\d\d))re");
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

struct Question {
    std::string ecosystem;
    Strings pages;
    std::vector<DependencyChange*> changes;
    /// How long after the first it may be asked.
    std::chrono::milliseconds delay{};
    Json answer;

    std::string key() const { return without_credentials(join(pages, " ")); }
};

Json look_up(const Question& question)
{
    // npm keeps the dates of a package that was taken down.
    static const Pattern unpublished(R"("unpublished"\s*:\s*\{)");
    const auto& accept = known(question.ecosystem, "accept");
    Json answer{{"exists", false}};
    for (const auto& page : question.pages) {
        const auto reply =
            http_request({page, std::chrono::seconds(5), accept.is_null() ? "*/*" : accept.get<std::string>()});
        if (reply.status == 200)
            return {{"exists", !unpublished.found_in(reply.body) || contains(reply.body, "\"dist-tags\"")},
                    {"first_day", first_release_day(reply.body)}};
        if (reply.status != 404 && reply.status != 410 && reply.status != 451)
            answer = {{"failure", reply.status == 0 ? reply.body : fmt::format("status {}", reply.status)}};
    }
    return answer;
}

std::vector<Question> questions_about(const std::vector<DependencyChange*>& changes, const Settings::Audit& settings)
{
    std::map<Strings, std::vector<DependencyChange*>> by_pages;
    for (auto* change : changes)
        if (is_to_look_up(*change))
            by_pages[pages_of(*change, settings)].push_back(change);
    by_pages.erase(Strings{});
    std::vector<Question> questions;
    questions.reserve(by_pages.size());
    for (const auto& [pages, askers] : by_pages)
        questions.push_back({askers.front()->ecosystem, pages, askers});
    return questions;
}

void ask(std::vector<Question>& questions, const Settings::Audit& settings)
{
    constexpr std::size_t most_lookups = 48;
    LookupCache cache("registries");
    std::vector<Question*> open;
    std::map<std::string, int> asked;
    for (auto& question : questions) {
        question.answer = settings.offline ? Json{{"failure", "offline"}} : cache.find(question.key());
        if (question.answer.is_null() && open.size() == most_lookups)
            question.answer = {{"failure", "too many new packages"}};
        if (!question.answer.is_null())
            continue;
        if (const auto& rate = known(question.ecosystem, "per_second"); !rate.is_null())
            question.delay = std::chrono::milliseconds(asked[question.ecosystem]++ * 1000 / rate.get<int>());
        open.push_back(&question);
    }
    const auto start = std::chrono::steady_clock::now();
    parallel_for(
        open.size(),
        [&](std::size_t i) {
            std::this_thread::sleep_until(start + open[i]->delay);
            open[i]->answer = look_up(*open[i]);
        },
        16);
    for (const auto* question : open)
        if (!question->answer.contains("failure"))
            cache.put(question->key(), question->answer);
    if (!open.empty())
        cache.save();
}

DependencyFlag not_found(const Question& question, const DependencyChange& change)
{
    Strings hosts;
    for (const auto& page : question.pages)
        hosts.push_back(Url::parse(page).value_or(Url{}).host);
    sort_unique(hosts);
    return {"not-found",
            "does not exist at " + join(hosts, " or ") +
                (change.may_be_elsewhere ? "; its file names another registry too" : ""),
            !change.may_be_elsewhere};
}

} // namespace

std::string with_names(std::string page, const std::string& name, const std::string& version)
{
    const auto [group, artifact] = cut(name, ":");
    const std::map<std::string, std::string> forms{
        {"{name}", name},
        {"{version}", version},
        {"{version:module}", go_proxy_path(version)},
        {"{name:lower}", lowercase(name)},
        {"{name:escaped}", replace_all(name, "/", "%2f")},
        {"{name:index}", crates_index_path(lowercase(name))},
        {"{name:module}", go_proxy_path(name)},
        {"{name:folders}", fmt::format("{}/{}", replace_all(group, ".", "/"), artifact)}};
    for (const auto& [form, text] : forms)
        page = replace_all(page, form, text);
    return page;
}

bool add_registry_facts(const std::vector<DependencyChange*>& changes, const Settings::Audit& settings,
                        Strings& not_checked)
{
    Strings homeless;
    for (const auto* change : changes)
        if (is_to_look_up(*change) && pages_of(*change, settings).empty())
            homeless.push_back(change->registry_name);
    if (!homeless.empty())
        not_checked.push_back(
            fmt::format("existence and age of {}: audit.registries has no address to ask", join_some(homeless)));

    auto questions = questions_about(changes, settings);
    if (questions.empty())
        return true;
    ask(questions, settings);

    std::map<std::string, Strings> names_by_failure;
    Strings undated;
    for (const auto& question : questions) {
        const auto& answer = question.answer;
        const auto& name = question.changes.front()->registry_name;
        if (answer.contains("failure")) {
            names_by_failure[answer["failure"]].push_back(name);
            continue;
        }
        const auto first_day = answer.value("first_day", std::int64_t{0});
        const auto age = std::max<std::int64_t>((unix_time() / 86400) - first_day, 0);
        if (answer["exists"] == true && first_day == 0)
            undated.push_back(name);
        for (auto* change : question.changes) {
            if (answer["exists"] == false)
                change->flags.push_back(not_found(question, *change));
            else if (age < std::int64_t{settings.young_days})
                change->flags.push_back(
                    {"young", fmt::format("first published {} ago", counted(static_cast<std::size_t>(age), "day")),
                     true});
        }
    }
    for (const auto& [failure, names] : names_by_failure)
        not_checked.push_back(fmt::format("existence and age of {}: {}", join_some(names), failure));
    if (!undated.empty())
        not_checked.push_back(fmt::format("age of {}: the registry gives no dates", join_some(undated)));
    return names_by_failure.empty();
}

} // namespace git_sandbox
