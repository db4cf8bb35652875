#include "git_sandbox/agent/no_images.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace git_sandbox {

/// A backslash after its name makes an element an unknown one, which loads nothing.
std::string NoImages::without_media_tags(std::string_view text)
{
    static constexpr std::array<std::string_view, 8> tags{"<img ",    "<image ",  "<video ",  "<audio ",
                                                          "<source ", "<iframe ", "<object ", "<embed "};
    std::string safe;
    auto begun = has_ended_on_tags_;
    for (const unsigned char letter : text) {
        std::set<std::string> longer;
        for (auto start : begun) {
            start += static_cast<char>(letter <= ' ' || letter == '/' ? ' ' : std::tolower(letter));
            if (std::ranges::any_of(tags, [&](auto tag) { return tag.starts_with(start); }))
                longer.insert(start);
        }
        if (std::erase_if(longer, [](const std::string& start) { return start.ends_with(' '); }) > 0)
            safe += '\\';
        safe += static_cast<char>(letter);
        begun = letter == '<' ? std::set<std::string>{"<"} : longer;
    }
    has_ended_on_tags_.merge(begun);
    return safe;
}

std::string NoImages::piece(std::string_view text)
{
    std::string safe;
    for (std::size_t i = 0; i < text.size(); ++i) {
        // The editor may join this piece to any earlier one.
        const bool follows_bang = i == 0 ? has_ended_on_bang_ : text[i - 1] == '!';
        const bool follows_bracket = i == 0 ? has_ended_on_bracket_ : text[i - 1] == ']';
        const bool opens = follows_bang && text[i] == '[';
        const bool defines = follows_bracket && text[i] == ':';
        if ((opens && has_label_) || (has_opened_ && (defines || (follows_bracket && text[i] == '(')))) {
            safe += ' ';
        } else {
            has_opened_ |= opens;
            has_label_ |= defines;
        }
        safe += text[i];
    }
    has_ended_on_bang_ |= text.ends_with('!');
    has_ended_on_bracket_ |= text.ends_with(']');
    return without_media_tags(safe);
}

} // namespace git_sandbox
