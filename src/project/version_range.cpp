#include "git_sandbox/project/version_range.hpp"

#include "git_sandbox/base/pattern.hpp"

#include <map>

namespace git_sandbox {

namespace {

using Numbers = VersionRange::Numbers;

Numbers numbers_of(std::string_view release)
{
    static const Pattern shape(R"(^\d{1,9}(?:\.\d{1,9}){0,4}$)");
    Numbers numbers;
    for (const auto part : split(shape.found_in(release) ? release : "", "."))
        numbers.push_back(parse_number(part).value_or(0));
    return numbers;
}

std::size_t shared_length(const Numbers& one, const Numbers& other)
{
    return static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
}

using Releases = std::map<Numbers, std::string>;

/// The newest of the series that is this release's first numbers.
std::string newest_like(const Releases& releases, const Numbers& release, std::size_t length)
{
    std::string newest;
    for (const auto& [numbers, text] : releases)
        if (shared_length(numbers, release) >= std::min(length, release.size()))
            newest = text;
    return newest;
}

} // namespace

VersionRange::VersionRange(std::string_view text)
{
    static const Pattern bound(
        R"((>=|<=|~>|~=|!=|[<>^~]|\s-\s)?[\s=]*(?:[a-z][a-z0-9]*-|[a-z]+)*?(\d+(?:\.\d+)*)[^\s,<>]*)");
    static const Pattern any(R"(^\s*(?:|\*|x|latest|stable|current|system)\s*$)");
    const auto lower = lowercase(text.substr(0, 200));
    if (any.found_in(lower))
        alternatives_.emplace_back();
    // Their numbers are dates.
    if (lower.starts_with("nightly") || lower.starts_with("beta"))
        return;
    for (const auto alternative : split(lower, "|")) {
        std::vector<Bound> bounds;
        for (const auto& match : bound.find_all(alternative)) {
            const bool is_span = trim(match[1]) == "-" && !bounds.empty();
            if (is_span)
                bounds.back().sign = ">=";
            bounds.push_back({is_span ? "<=" : std::string(match[1]), numbers_of(match[2])});
        }
        if (!bounds.empty() && anchor_.empty())
            anchor_ = bounds.front().numbers;
        if (!bounds.empty())
            alternatives_.push_back(bounds);
    }
}

bool VersionRange::Bound::admits(Numbers version) const
{
    version.resize(numbers.size());
    const auto same = shared_length(version, numbers);
    const auto first_not_zero =
        static_cast<std::size_t>(std::ranges::find_if(numbers, std::identity{}) - numbers.begin());
    const std::map<std::string_view, bool> verdicts{
        {">=", version >= numbers},
        {">", version > numbers},
        {"<=", version <= numbers},
        {"<", version < numbers},
        {"!=", version != numbers},
        {"^", version >= numbers && same >= std::min(first_not_zero + 1, numbers.size())},
        {"~", version >= numbers && same >= std::min<std::size_t>(2, numbers.size())},
        {"~>", version >= numbers && same + 1 >= std::max<std::size_t>(2, numbers.size())}};
    const auto verdict = verdicts.find(sign == "~=" ? "~>" : std::string_view(sign));
    return verdict != verdicts.end() ? verdict->second : version == numbers;
}

bool VersionRange::holds(std::string_view version) const
{
    const auto numbers = numbers_of(version);
    return !numbers.empty() && std::ranges::any_of(alternatives_, [&](const auto& bounds) {
        return std::ranges::all_of(bounds, [&](const Bound& bound) { return bound.admits(numbers); });
    });
}

std::string VersionRange::choose(const Strings& available, std::string_view preferred) const
{
    Releases all;
    Releases held;
    for (const auto& version : available)
        if (const auto numbers = numbers_of(version); !numbers.empty())
            (holds(version) ? held : all)[numbers] = version;
    const auto aim = held.empty() ? anchor_ : numbers_of(preferred);
    auto& releases = held.empty() ? all : held;
    if (releases.empty() || aim.empty())
        return releases.empty() ? "" : releases.rbegin()->second;
    std::size_t closest = 0;
    for (const auto& release : releases)
        closest = std::max(closest, shared_length(release.first, aim));
    std::erase_if(releases, [&](const auto& release) { return shared_length(release.first, aim) < closest; });
    // Outside the range a newer one is more likely to work. Inside, an older one is better tried.
    const auto above = releases.lower_bound(aim);
    const bool takes_older =
        above == releases.end() || (!held.empty() && closest < aim.size() && above != releases.begin());
    return takes_older ? std::prev(above)->second : newest_like(releases, above->first, aim.size());
}

} // namespace git_sandbox
