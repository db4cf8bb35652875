#include "git_sandbox/base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <numeric>

namespace git_sandbox {

std::vector<std::string_view> split(std::string_view text, std::string_view separators)
{
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        const auto end =
            std::min(separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators), text.size());
        if (end > 0)
            pieces.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return pieces;
}

std::vector<std::string_view> lines(std::string_view text)
{
    std::vector<std::string_view> all;
    while (!text.empty()) {
        const auto [line, rest] = cut(text, "\n");
        all.push_back(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
        text = rest;
    }
    return all;
}

std::vector<std::string_view> split_nul(std::string_view text)
{
    return split(text, std::string_view("\0", 1));
}

std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separator)
{
    const auto at = text.find(separator);
    if (at == std::string_view::npos)
        return {text, text.substr(text.size())};
    return {text.substr(0, at), text.substr(at + separator.size())};
}

std::string_view trim(std::string_view text, std::string_view characters)
{
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
    return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::string join(const Strings& parts, std::string_view separator)
{
    std::string text;
    for (std::size_t i = 0; i < parts.size(); ++i)
        text.append(i > 0 ? separator : "").append(parts[i]);
    return text;
}

std::string join_some(const Strings& parts, std::size_t most)
{
    if (parts.size() <= most)
        return join(parts, ", ");
    return fmt::format("{} and {} more", join({parts.begin(), parts.begin() + static_cast<std::ptrdiff_t>(most)}, ", "),
                       parts.size() - most);
}

std::string lowercase(std::string_view text)
{
    std::string lower(text);
    for (auto& letter : lower)
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    return lower;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to)
{
    std::string result;
    for (auto at = text.find(from); at != std::string_view::npos && !from.empty(); at = text.find(from)) {
        result.append(text.substr(0, at)).append(to);
        text.remove_prefix(at + from.size());
    }
    return result.append(text);
}

bool contains(std::string_view text, std::string_view part)
{
    return text.find(part) != std::string_view::npos;
}

std::optional<std::uint64_t> parse_number(std::string_view text, int base)
{
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
    if (error != std::errc{} || end != text.data() + text.size())
        return std::nullopt;
    return value;
}

std::string counted(std::size_t count, std::string_view noun)
{
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string shell_quote(std::string_view word)
{
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || contains("-_./:=,@%+", std::string(1, static_cast<char>(letter)));
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain))
        return std::string(word);
    return fmt::format("'{}'", replace_all(word, "'", "'\\''"));
}

std::size_t edit_distance(std::string_view left, std::string_view right)
{
    std::vector<std::size_t> older(right.size() + 1);
    auto previous = older;
    auto row = older;
    std::iota(row.begin(), row.end(), 0);
    for (std::size_t i = 1; i <= left.size(); ++i) {
        older.swap(previous);
        previous.swap(row);
        row[0] = i;
        for (std::size_t j = 1; j <= right.size(); ++j) {
            row[j] =
                std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (left[i - 1] == right[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && left[i - 1] == right[j - 2] && left[i - 2] == right[j - 1])
                row[j] = std::min(row[j], older[j - 2] + 1);
        }
    }
    return row.back();
}

std::string suggestion(std::string_view word, const Strings& candidates)
{
    const auto lower = lowercase(word);
    const auto distance = [&](const std::string& candidate) {
        return candidate.ends_with("." + lower) ? 1 : edit_distance(lower, candidate);
    };
    const auto best = std::ranges::min_element(candidates, {}, distance);
    if (best == candidates.end() || distance(*best) > std::max<std::size_t>(2, word.size() / 4))
        return {};
    return fmt::format("did you mean `{}`?", *best);
}

namespace {

/// A number and the lower-case unit after it.
std::optional<std::pair<double, std::string>> parse_quantity(std::string_view text)
{
    const std::string clean = lowercase(trim(text));
    char* end = nullptr;
    const double value = std::strtod(clean.c_str(), &end);
    if (end == clean.c_str() || std::isnan(value) || value < 0 || value >= 1e15)
        return std::nullopt;
    return std::pair{value, std::string(trim(end))};
}

} // namespace

std::optional<std::uint64_t> parse_size(std::string_view text)
{
    const auto quantity = parse_quantity(text);
    double scale = 1;
    for (const std::string letter : {"", "k", "m", "g", "t"}) {
        if (quantity && quantity->first * scale < 1e18 &&
            (quantity->second == letter || quantity->second == letter + "b" || quantity->second == letter + "ib"))
            return static_cast<std::uint64_t>(quantity->first * scale);
        scale *= 1024;
    }
    return std::nullopt;
}

std::optional<std::chrono::seconds> parse_duration(std::string_view text)
{
    const auto quantity = parse_quantity(text);
    for (const auto& [unit, scale] : {std::pair{"", 1}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}})
        if (quantity && quantity->second == unit && quantity->first * scale < 1e9)
            return std::chrono::seconds(static_cast<std::int64_t>(quantity->first * scale));
    return std::nullopt;
}

std::string format_size(std::uint64_t bytes)
{
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB"};
    auto value = static_cast<double>(bytes);
    std::size_t unit = 0;
    for (; value >= 1024 && unit + 1 < units.size(); ++unit)
        value /= 1024;
    return replace_all(fmt::format("{:.1f} {}", value, units.at(unit)), ".0 ", " ");
}

std::string format_duration(std::int64_t seconds)
{
    if (seconds < 120)
        return fmt::format("{} s", seconds);
    if (seconds < 7200)
        return fmt::format("{} min", seconds / 60);
    return seconds < 172800 ? fmt::format("{} h", seconds / 3600) : fmt::format("{} days", seconds / 86400);
}

std::int64_t unix_time()
{
    return std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
}

} // namespace git_sandbox
