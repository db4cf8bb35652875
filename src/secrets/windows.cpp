#include "windows.hpp"

#include "git_sandbox/base/collections.hpp"

#include <array>
#include <unordered_map>

namespace git_sandbox {

namespace {

class CharacterSet {
public:
    constexpr CharacterSet(std::initializer_list<std::string_view> groups)
    {
        for (const auto group : groups)
            for (const char letter : group)
                members_.at(static_cast<unsigned char>(letter)) = true;
    }

    bool has(char letter) const { return members_[static_cast<unsigned char>(letter)]; }

    /// Where the run that starts at `from` ends.
    std::size_t skip(std::string_view text, std::size_t from, std::size_t most = std::string_view::npos) const
    {
        auto at = from;
        while (at < text.size() && at - from < most && has(text[at]))
            ++at;
        return at;
    }

private:
    std::array<bool, 256> members_{};
};

constexpr std::string_view letters_and_digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
constexpr CharacterSet signs_and_spaces{"\"'`]\\ \t\r\n:=>,.?+|@&-"};
constexpr CharacterSet alphanumeric{letters_and_digits};
constexpr CharacterSet name_letters{letters_and_digits, "_.-"};
constexpr CharacterSet value_letters{letters_and_digits, "_.-+/=~!@#$%^&*:"};
constexpr CharacterSet base64_letters{letters_and_digits, "+/_-"};
constexpr CharacterSet authority_letters{letters_and_digits, "_.-+=~!@#$%^&*:,;?()[]{}|"};

/// "\nghp_…" in a JSON string starts a token, though a letter stands before it.
bool starts_token(std::string_view text, std::size_t at)
{
    return at == 0 || !alphanumeric.has(text[at - 1]) || (at >= 2 && text[at - 2] == '\\') ||
           (at >= 3 && text[at - 3] == '%');
}

/// A vendor's short name is inside many a word, as "okta" is in "hookTable".
bool is_inside_word(const KeywordIndex::Hit& hit, std::string_view text)
{
    const auto is_lower = [&](std::size_t at) { return std::islower(static_cast<unsigned char>(text[at])) != 0; };
    return hit.end - hit.start <= 6 && hit.rule->value_test == "named" && hit.start > 0 &&
           std::isalpha(static_cast<unsigned char>(text[hit.start - 1])) != 0 &&
           (!is_lower(hit.start - 1) || is_lower(hit.start));
}

/// No name in one case and without digits is taken for a value, and most text after a keyword is such a name.
bool may_be_random(std::string_view value)
{
    const auto has_any = [&](char first, char last) {
        return std::ranges::any_of(value, [&](char letter) { return letter >= first && letter <= last; });
    };
    return value.size() >= 10 && (has_any('0', '9') || (has_any('a', 'z') && has_any('A', 'Z')));
}

/// The end of what may be an assigned value, or 0. It lets through all that `assigning` in the rules' file matches.
std::size_t end_of_assignment(std::string_view text, std::size_t after_keyword)
{
    auto at = name_letters.skip(text, after_keyword, 30);
    // A short word, such as a type or "value", can stand before it.
    for (int word = 0; word < 2; ++word) {
        const auto gap = text.substr(at, signs_and_spaces.skip(text, at, 48) - at);
        // Neither key->member nor f(key, other).
        if (gap.empty() || (gap == ">" && text[at - 1] == '-') || (gap.starts_with(',') && word == 0))
            return 0;
        at += gap.size();
        if (may_be_random(text.substr(at, value_letters.skip(text, at, 40) - at)))
            return value_letters.skip(text, at);
        at = alphanumeric.skip(text, at, 6);
    }
    return 0;
}

std::optional<Window> window_for(const KeywordIndex::Hit& hit, std::string_view text)
{
    if (hit.rule == nullptr) {
        auto from = hit.start;
        while (from > 0 && base64_letters.has(text[from - 1]))
            --from;
        const auto to = CharacterSet{"="}.skip(text, base64_letters.skip(text, hit.end), 2);
        return to - from >= 24 ? std::optional(Window{nullptr, from, to}) : std::nullopt;
    }
    std::size_t end = 0;
    switch (hit.rule->trigger) {
    case Rule::Trigger::anywhere: return Window{hit.rule, 0, text.size()};
    case Rule::Trigger::assignment: end = is_inside_word(hit, text) ? 0 : end_of_assignment(text, hit.end); break;
    case Rule::Trigger::token:
        end = value_letters.skip(text, hit.end);
        end = end >= hit.end + 12 ? end : 0;
        break;
    case Rule::Trigger::url:
        end = authority_letters.skip(text, hit.end, 4000);
        end = contains(text.substr(hit.end, end - hit.end), "@") ? end : 0;
        break;
    }
    return end == 0 ? std::nullopt : std::optional(Window{hit.rule, hit.start, std::min(end + 1, text.size())});
}

} // namespace

std::vector<Window> find_windows(const KeywordIndex& index, std::string_view text)
{
    std::vector<Window> windows;
    std::unordered_map<const Rule*, std::size_t> latest;
    index.search(text, [&](const KeywordIndex::Hit& hit) {
        // Most keywords by far are in the middle of a word.
        if (hit.rule != nullptr && hit.rule->trigger == Rule::Trigger::token && !starts_token(text, hit.start))
            return;
        const auto previous = latest.find(hit.rule);
        auto* open =
            previous != latest.end() && hit.start < windows[previous->second].to ? &windows[previous->second] : nullptr;
        // A name near the end of one window can have its value beyond it.
        constexpr std::size_t reach = 140;
        if (open != nullptr &&
            (hit.rule == nullptr || hit.rule->trigger != Rule::Trigger::assignment || hit.end + reach < open->to))
            return;
        const auto window = window_for(hit, text);
        if (window && open != nullptr) {
            open->to = std::max(open->to, window->to);
        } else if (window) {
            latest[hit.rule] = windows.size();
            windows.push_back(*window);
        }
    });
    return windows;
}

} // namespace git_sandbox
