#include "git_sandbox/audit/versions.hpp"

#include "git_sandbox/base/pattern.hpp"

#include <array>
#include <limits>
#include <map>

namespace git_sandbox {

namespace {

/// A version as a list that compares item by item. A missing item counts as Item{}, which stands for a release.
struct Item {
    int rank = 0;
    std::uint64_t number = 0;
    std::string word;

    auto operator<=>(const Item&) const = default;
};

using Key = std::vector<Item>;

constexpr auto unlimited = std::numeric_limits<std::uint64_t>::max();

bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

std::uint64_t number_in(std::string_view digits)
{
    return digits.empty() ? 0 : parse_number(digits).value_or(unlimited);
}

/// The numbers of a release, padded so that what follows them lines up.
Key release_key(std::string_view release)
{
    Key key;
    for (const auto part : split(release, "."))
        key.push_back({0, number_in(part)});
    key.resize(12);
    return key;
}

Key semver_key(std::string_view version)
{
    const auto [release, pre_release] = cut(cut(version, "+").first, "-");
    auto key = release_key(release);
    key.push_back({pre_release.empty() ? 0 : -1});
    for (const auto part : split(pre_release, "."))
        key.push_back(std::ranges::all_of(part, is_digit) ? Item{1, number_in(part)} : Item{2, 0, std::string(part)});
    return key;
}

Key pep440_key(std::string_view version)
{
    static const Pattern shape(
        R"(^(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|beta|preview|pre|rc|a|b|c)[-_.]?(\d*))?(-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?([-_.]?dev[-_.]?(\d*))?(?:\+(.*))?$)");
    const auto parts = shape.find(version);
    if (parts.empty())
        return {{-1, 0, std::string(version)}};
    auto key = release_key(parts[2]);
    key.insert(key.begin(), {0, number_in(parts[1])});
    const bool is_post = !parts[5].empty();
    const bool is_dev = !parts[8].empty();
    if (parts[3].empty())
        key.push_back({is_dev && !is_post ? -4 : 0});
    else
        key.push_back({parts[3][0] == 'a' ? -3 : parts[3][0] == 'b' ? -2 : -1, number_in(parts[4])});
    key.push_back({is_post ? 1 : 0, number_in(parts[6]) + number_in(parts[7])});
    key.push_back({is_dev ? -1 : 0, number_in(parts[9])});
    key.push_back({0, 0, std::string(parts[10])});
    return key;
}

/// Maven, RubyGems and Composer cut a version at each change between digits and letters, and rank the words.
Key segment_key(std::string_view version, const std::map<std::string_view, int>& ranks, int other_rank)
{
    static const Pattern segment(R"(\d+|[a-z]+)");
    constexpr int number_rank = 10;
    Key key;
    const auto drop_final_zeros = [&] {
        while (!key.empty() && key.back() == Item{number_rank})
            key.pop_back();
    };
    for (const auto& match : segment.find_all(version)) {
        if (is_digit(match[0][0])) {
            key.push_back({number_rank, number_in(match[0])});
            continue;
        }
        drop_final_zeros();
        key.push_back(ranks.contains(match[0]) ? Item{ranks.at(match[0])} : Item{other_rank, 0, std::string(match[0])});
    }
    drop_final_zeros();
    return key;
}

Key key_of(std::string_view ecosystem, std::string_view text)
{
    static const std::map<std::string_view, int> maven{
        {"alpha", -5}, {"a", -5},        {"beta", -4}, {"b", -4},    {"milestone", -3}, {"m", -3}, {"rc", -2},
        {"cr", -2},    {"snapshot", -1}, {"ga", 0},    {"final", 0}, {"release", 0},    {"sp", 1}};
    static const std::map<std::string_view, int> composer{{"dev", -4}, {"alpha", -3}, {"a", -3},     {"beta", -2},
                                                          {"b", -2},   {"rc", -1},    {"stable", 0}, {"patch", 1},
                                                          {"pl", 1},   {"p", 1}};
    text = trim(text).substr(0, 200);
    if (text.starts_with('v') || text.starts_with('V'))
        text.remove_prefix(1);
    const auto lower = lowercase(text);
    if (ecosystem == "PyPI")
        return pep440_key(lower);
    if (ecosystem == "Maven")
        return segment_key(lower, maven, 2);
    if (ecosystem == "Packagist")
        return segment_key(lower, composer, -5);
    // A letter is a later release there, as in OpenSSL's 1.1.1w.
    if (ecosystem == "ConanCenter")
        return segment_key(lower, {{"alpha", -3}, {"beta", -2}, {"rc", -1}}, 1);
    if (ecosystem == "RubyGems")
        return segment_key(replace_all(lower, "-", ".pre."), {}, -1);
    return semver_key(ecosystem == "NuGet" ? std::string_view(lower) : text);
}

} // namespace

std::weak_ordering compare_versions(std::string_view ecosystem, std::string_view left, std::string_view right)
{
    auto one = key_of(ecosystem, left);
    auto other = key_of(ecosystem, right);
    one.resize(std::max(one.size(), other.size()));
    other.resize(one.size());
    return one <=> other;
}

} // namespace git_sandbox
