#include "version_lists.hpp"

#include "git_sandbox/audit/versions.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/json.hpp"
#include "git_sandbox/base/pattern.hpp"

namespace git_sandbox {

namespace {

using Goes = std::function<bool(const Listed&)>;

template <typename Predicate>
void erase_from(Json& holder, const char* key, Predicate goes)
{
    if (member(holder, key).is_array())
        std::erase_if(holder[key].get_ref<Json::array_t&>(), goes);
}

/// npm's. A tag on a version that goes moves down to the next of its sort.
std::string filter_packument(std::string_view list, const Goes& goes)
{
    auto document = parse_json(list);
    Strings gone;
    for (const auto& [version, ignored] : member(document, "versions").items())
        if (goes({version, "", latest_time_in(text_of(member(document, "time"), version))}))
            gone.push_back(version);
    if (gone.empty())
        return std::string(list);
    for (const auto& version : gone)
        for (const auto* key : {"versions", "time"})
            if (member(document, key).is_object())
                document[key].erase(version);
    auto tags = Json::object();
    for (const auto& [tag, value] : member(document, "dist-tags").items()) {
        const auto old = value.get<std::string>();
        std::string next = has(gone, old) ? "" : old;
        for (const auto& [version, ignored] : document["versions"].items())
            if (contains(version, "-") == contains(old, "-") && std::is_lt(compare_versions("npm", version, old)) &&
                (next.empty() || std::is_gt(compare_versions("npm", version, next))))
                next = version;
        if (!next.empty())
            tags[tag] = next;
    }
    document["dist-tags"] = tags;
    return document.dump();
}

/// PyPI's, as JSON or as HTML.
std::string filter_simple(std::string_view list, const Goes& goes)
{
    if (trim(list).starts_with('{')) {
        auto document = parse_json(list);
        erase_from(document, "files", [&](const Json& file) {
            return goes({"", text_of(file, "filename"), latest_time_in(text_of(file, "upload-time"))});
        });
        return document.dump();
    }
    static const Pattern link(R"((?is)<a\s([^>]*)>([^<]*)</a>)");
    std::string kept;
    std::size_t done = 0;
    for (const auto& found : link.find_all(list))
        if (goes({"", std::string(trim(found[2])), latest_time_in(found[1])})) {
            const auto start = static_cast<std::size_t>(found[0].data() - list.data());
            kept.append(list, done, start - done);
            done = start + found[0].size();
        }
    return kept.append(list, done);
}

/// NuGet's: an index holds pages, and a page holds versions.
void filter_registration(Json& holder, const Goes& goes)
{
    erase_from(holder, "items", [&](Json& item) {
        const auto& entry = member(item, "catalogEntry");
        if (entry.is_object())
            return goes({text_of(entry, "version"), "", latest_time_in(text_of(entry, "published"))});
        filter_registration(item, goes);
        return member(item, "items").is_array() && item["items"].empty();
    });
    if (member(holder, "items").is_array())
        holder["count"] = holder["items"].size();
}

/// Each date costs a request, so only the top of the list is asked about: down to the first full release that stays.
Strings filter_undated(Strings versions, const std::string& ecosystem, const Goes& goes)
{
    constexpr std::size_t most_asked = 10;
    auto order = versions;
    std::ranges::sort(order, [&](const auto& left, const auto& right) {
        return std::is_gt(compare_versions(ecosystem, left, right));
    });
    order.resize(std::min(order.size(), most_asked));
    for (const auto& version : order) {
        if (goes({version}))
            std::erase(versions, version);
        else if (!contains(version, "-"))
            break;
    }
    return versions;
}

/// Cargo's and RubyGems', with a line for each version.
std::string filter_lines(const std::string& format, std::string_view list, const Goes& goes)
{
    const auto listed = [&](std::string_view line) -> Listed {
        if (format == "compact")
            return {std::string(cut(line, " ").first), "", latest_time_in(cut(line, "created_at:").second)};
        const auto entry = parse_json(line);
        return {text_of(entry, "vers"), "", latest_time_in(text_of(entry, "pubtime"))};
    };
    std::string kept;
    for (const auto line : split(list, "\r\n"))
        if (line == "---" || !goes(listed(line)))
            kept.append(line).append("\n");
    return kept;
}

} // namespace

std::string without_versions(const std::string& format, std::string_view list, const std::string& ecosystem,
                             const Goes& goes)
{
    if (format == "packument")
        return filter_packument(list, goes);
    if (format == "simple")
        return filter_simple(list, goes);
    if (format == "crates" || format == "compact")
        return filter_lines(format, list, goes);
    if (format == "lines") {
        const auto versions = split(list, "\r\n");
        return join(filter_undated({versions.begin(), versions.end()}, ecosystem, goes), "\n") + "\n";
    }
    auto document = parse_json(list);
    if (format == "registration")
        filter_registration(document, goes);
    else
        document["versions"] = filter_undated(strings_of(member(document, "versions")), ecosystem, goes);
    return document.dump();
}

std::int64_t latest_time_in(std::string_view text)
{
    static const Pattern stamp(R"((\d{4})-(\d\d)-(\d\d)T(\d\d):(\d\d):(\d\d)(?:\.\d+)?(?:([+-])(\d\d):?(\d\d))?)");
    std::int64_t latest = 0;
    for (const auto& found : stamp.find_all(text)) {
        const auto number = [&](std::size_t group) { return static_cast<int>(parse_number(found[group]).value_or(0)); };
        const std::int64_t day =
            std::chrono::sys_days(std::chrono::year(number(1)) / number(2) / number(3)).time_since_epoch().count();
        const std::int64_t minutes =
            (number(4) * 60) + number(5) + ((found[7] == "-" ? 1 : -1) * ((number(8) * 60) + number(9)));
        // NuGet dates what is unlisted to 1900.
        latest = std::max({latest, (((day * 1440) + minutes) * 60) + number(6), std::int64_t{1}});
    }
    return latest;
}

} // namespace git_sandbox
