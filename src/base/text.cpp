#include "git_sandbox/base/text.hpp"

#include "git_sandbox/base/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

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

Strings shell_words(std::string_view line)
{
    static const Pattern word(R"((?:\\.|"[^"]*"|'[^']*'|[^\s"'])+)");
    static const Pattern piece(R"re(\\(.)|"([^"]*)"|'([^']*)'|([^"'\\]+))re");
    Strings words;
    for (const auto& match : word.find_all(line)) {
        words.emplace_back();
        for (const auto& part : piece.find_all(match[0]))
            words.back().append(part[1]).append(part[2]).append(part[3]).append(part[4]);
    }
    return words;
}

std::string shortened(std::string_view text, std::size_t most)
{
    if (text.size() <= most)
        return std::string(text);
    while (most > 0 && (static_cast<unsigned char>(text[most]) & 0xc0U) == 0x80U)
        --most;
    return std::string(text.substr(0, most)) + "…";
}

std::string on_one_line(std::string_view text)
{
    const auto words = split(text, " \t\r\n");
    return join({words.begin(), words.end()}, " ");
}

} // namespace git_sandbox
