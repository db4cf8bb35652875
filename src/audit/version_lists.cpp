#include "version_lists.hpp"

#include "git_sandbox/audit/versions.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/json.hpp"
#include "git_sandbox/base/pattern.hpp"

#include <mutex>
#include <set>

namespace git_sandbox {

namespace {

using Goes = std::function<bool(const Listed&)>;

template <typename Predicate>
void erase_from(Json& holder, const char* key, Predicate goes)
{
    if (member(holder, key).is_array())
        std::erase_if(holder[key].get_ref<Json::array_t&>(), goes);
}

/// Each piece but the last ends as the pattern does.
Spool filter_pieces(const Spool& list, const Pattern& ending, const std::function<std::string(std::string_view)>& edit)
{
    Spool remaining;
    std::string unread;
    list.read_blocks([&](std::string_view block) {
        unread += block;
        if (unread.size() > ListTooLarge::largest_part)
            throw ListTooLarge();
        std::string edited;
        std::size_t done = 0;
        for (const auto& found : ending.find_all(unread)) {
            const auto end = static_cast<std::size_t>(found[0].data() - unread.data()) + found[0].size();
            edited += edit(std::string_view(unread).substr(done, end - done));
            done = end;
        }
        unread.erase(0, done);
        remaining.add(edited);
    });
    remaining.add(edit(unread));
    return remaining;
}

/// npm's. A tag on a version that goes moves down to the next of its sort.
Spool filter_packument(const Spool& list, const Goes& goes)
{
    JsonOutline outline(list, {"dist-tags", "versions", "time"});
    auto& versions = outline.members("versions");
    auto& times = outline.members("time");
    std::map<std::string_view, JsonOutline::Member*> time_of;
    for (auto& time : times)
        time_of[time.key] = &time;
    const auto text_in = [&](const JsonOutline::Member& entry) {
        return join(strings_of(outline.value_of(entry)), "");
    };
    std::set<std::string_view> gone;
    for (auto& version : versions) {
        auto* time = time_of[version.key];
        version.goes = goes({version.key, "", time != nullptr ? latest_time_in(text_in(*time)) : 0,
                             [&] { return text_of(member(outline.value_of(version), "dist"), "tarball"); }});
        if (version.goes)
            gone.insert(version.key);
        if (time != nullptr)
            time->goes = version.goes;
    }
    for (auto& tag : outline.members("dist-tags")) {
        const auto old = text_in(tag);
        if (!gone.contains(old))
            continue;
        std::string next;
        for (const auto& version : versions)
            if (!version.goes && contains(version.key, "-") == contains(old, "-") &&
                std::is_lt(compare_versions("npm", version.key, old)) &&
                (next.empty() || std::is_gt(compare_versions("npm", version.key, next))))
                next = version.key;
        tag.goes = next.empty();
        tag.new_text = Json(next).dump();
    }
    return outline.edited();
}

/// PyPI's, as JSON or as HTML.
Spool filter_simple(const Spool& list, const Goes& goes)
{
    if (trim(decode_text(list.text(0, 256))).starts_with('{')) {
        JsonOutline outline(list, {"files"});
        for (auto& entry : outline.members("files")) {
            const auto file = outline.value_of(entry);
            entry.goes = goes({"", text_of(file, "filename"), latest_time_in(text_of(file, "upload-time")),
                               [&] { return text_of(file, "url"); }});
        }
        return outline.edited();
    }
    static const Pattern link(R"((?is)<a\s([^>]*)>([^<]*)</a>$)");
    static const Pattern target(R"((?i)(?:^|\s)href\s*=\s*["']([^"']*))");
    static const Pattern end_of_link("(?i)</a>");
    return filter_pieces(list, end_of_link, [&](std::string_view piece) {
        const auto found = link.find(piece);
        const auto read_target = [&] {
            const auto href = target.find(found[1]);
            return href.empty() ? "" : replace_all(href[1], "&amp;", "&");
        };
        if (!found.empty() && goes({"", std::string(trim(found[2])), latest_time_in(found[1]), read_target}))
            piece.remove_suffix(found[0].size());
        return std::string(piece);
    });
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
Spool filter_lines(const std::string& format, const Spool& list, const Goes& goes)
{
    const auto listed = [&](std::string_view line) -> Listed {
        if (format == "compact")
            return {std::string(cut(line, " ").first), "", latest_time_in(cut(line, "created_at:").second)};
        const auto entry = parse_json(line);
        return {text_of(entry, "vers"), "", latest_time_in(text_of(entry, "pubtime"))};
    };
    static const Pattern end_of_line("\n");
    return filter_pieces(list, end_of_line, [&](std::string_view piece) {
        const auto line = trim(piece, "\r\n");
        return std::string(line.empty() || line == "---" || !goes(listed(line)) ? piece : "");
    });
}

/// Go's and NuGet's, which are short: NuGet cuts a long one into pages.
std::string filter_whole(const std::string& format, const Spool& list, const std::string& ecosystem, const Goes& goes)
{
    const bool is_registration = format == "registration";
    if (list.size() > ListTooLarge::largest_part * (is_registration ? 4 : 1))
        throw ListTooLarge();
    if (is_registration) {
        // As a tree it takes many times its size.
        static std::mutex one_at_a_time;
        const std::scoped_lock lock(one_at_a_time);
        auto document = parse_json(list.text(0, list.size()));
        filter_registration(document, goes);
        return document.dump();
    }
    const auto text = list.text(0, list.size());
    if (format == "versions")
        return Json{{"versions", filter_undated(strings_of(member(parse_json(text), "versions")), ecosystem, goes)}}
            .dump();
    const auto versions = split(text, "\r\n");
    return join(filter_undated({versions.begin(), versions.end()}, ecosystem, goes), "\n") + "\n";
}

} // namespace

Spool without_versions(const std::string& format, const Spool& list, const std::string& ecosystem, const Goes& goes)
{
    if (format == "packument")
        return filter_packument(list, goes);
    if (format == "simple")
        return filter_simple(list, goes);
    if (format == "crates" || format == "compact")
        return filter_lines(format, list, goes);
    Spool remaining;
    remaining.add(filter_whole(format, list, ecosystem, goes));
    return remaining;
}

std::int64_t latest_time_in(const Spool& text)
{
    // The blocks overlap by more than a time's length.
    std::int64_t latest = 0;
    for (std::uint64_t at = 0; at < text.size(); at += Spool::block_size)
        latest = std::max(latest, latest_time_in(text.text(at, at + Spool::block_size + 64)));
    return latest;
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
