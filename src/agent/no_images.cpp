#include "git_sandbox/agent/no_images.hpp"

#include "git_sandbox/base/text.hpp"

#include <array>
#include <cctype>

namespace git_sandbox {

namespace {

/// Elements that load something, and attributes that do so on any element. A space stands for all that can part two
/// names, and a star for any letters.
constexpr std::array<std::string_view, 27> loading{
    "<img ",   "<image ",  "<video ",  "<audio ",   "<source ",  "<iframe ", "<frame ",  "<fencedframe ", "<object ",
    "<embed ", "<applet ", "<input ",  "<isindex ", "<bgsound ", "<model ",  "<link ",   "<meta ",        "<base ",
    "<style ", "<style>",  "<script ", "<script>",  "<svg ",     "<svg>",    " style =", " background =", " on* ="};

/// The start of one of those with one more letter, in their own form.
std::string extended(const std::string& start, unsigned char letter)
{
    const bool is_attribute = start.starts_with(' ');
    if (letter <= ' ' || letter == '/' || (is_attribute && letter == '>'))
        return start.ends_with(' ') ? start : start + ' ';
    if (is_attribute && letter == '=')
        return start + (start.ends_with(' ') ? "=" : " =");
    if (std::isalpha(letter) != 0 && (start == " on" || start == " on*"))
        return " on*";
    return start + static_cast<char>(std::tolower(letter));
}

} // namespace

/// A backslash after its name makes an element or an attribute an unknown one, which loads nothing.
std::string NoImages::without_loading_html(std::string_view text)
{
    std::string safe;
    auto begun = has_ended_on_html_;
    for (const unsigned char letter : text) {
        has_tag_ |= begun.contains("<") && std::isalpha(letter) != 0;
        std::set<std::string> longer;
        bool is_whole = false;
        for (const auto& start : begun)
            for (const auto next = extended(start, letter); const auto name : loading) {
                is_whole |= name == next;
                if (name != next && name.starts_with(next))
                    longer.insert(next);
            }
        if (letter == '<')
            longer.insert("<");
        if (has_tag_ && (letter <= ' ' || contains("/\"'>", std::string(1, static_cast<char>(letter)))))
            longer.insert(" ");
        safe.append(is_whole ? "\\" : "") += static_cast<char>(letter);
        begun = std::move(longer);
    }
    has_ended_on_html_.merge(begun);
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
    return without_loading_html(safe);
}

} // namespace git_sandbox
