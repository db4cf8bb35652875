#include "git_sandbox/base/units.hpp"

#include "git_sandbox/base/text.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace git_sandbox {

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
