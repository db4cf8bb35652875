#include "windows.hpp"

#include "git_sandbox/base/collections.hpp"

#include <array>
#include <unordered_map>

namespace git_sandbox {

namespace {

class CharacterSet {
public:
    constexpr explicit CharacterSet(std::string_view extra)
    {
        for (const std::string_view group :
             {std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"), extra})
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

constexpr CharacterSet alphanumeric("");
constexpr CharacterSet name_letters("_.-");
constexpr CharacterSet value_letters("_.-+/=~!@#$%^&*");
constexpr CharacterSet base64_letters("+/_-");
constexpr CharacterSet authority_letters("_.-+=~!@#$%^&*:,;?()[]{}|");

/// "\nghp_…" in a JSON string starts a token, though a letter stands before it.
bool starts_token(std::string_view text, std::size_t at)
{
    return at == 0 || !alphanumeric.has(text[at - 1]) || (at >= 2 && text[at - 2] == '\\') ||
           (at >= 3 && text[at - 3] == '%');
}

/// The end of the assigned value, or 0.
std::size_t end_of_assignment(std::string_view text, std::size_t after_keyword)
{
    const auto name_end = name_letters.skip(text, after_keyword, 30);
    const auto sign = text.substr(name_end, 24).find_first_not_of("\"'] \t");
    if (sign == std::string_view::npos || (text[name_end + sign] != '=' && text[name_end + sign] != ':'))
        return 0;
    const auto gap = text.substr(name_end + sign + 1, 24).find_first_not_of("=> \t\"'`");
    if (gap == std::string_view::npos)
        return 0;
    const auto start = name_end + sign + 1 + gap;
    const auto end = value_letters.skip(text, start);
    return end - start >= 12 ? end : 0;
}

std::optional<Window> window_for(const KeywordIndex::Hit& hit, std::string_view text)
{
    if (hit.rule == nullptr) {
        auto from = hit.start;
        while (from > 0 && base64_letters.has(text[from - 1]))
            --from;
        const auto to = base64_letters.skip(text, hit.end);
        return to - from >= 24 ? std::optional(Window{nullptr, from, to}) : std::nullopt;
    }
    std::size_t end = 0;
    switch (hit.rule->trigger) {
    case Rule::Trigger::anywhere: return Window{hit.rule, 0, text.size()};
    case Rule::Trigger::assignment: end = end_of_assignment(text, hit.end); break;
    case Rule::Trigger::token:
        if (starts_token(text, hit.start))
            end = value_letters.skip(text, hit.end);
        end = end >= hit.end + 12 ? end : 0;
        break;
    case Rule::Trigger::url:
        end = authority_letters.skip(text, hit.end, 400);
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
        const auto previous = latest.find(hit.rule);
        auto* open =
            previous != latest.end() && hit.start < windows[previous->second].to ? &windows[previous->second] : nullptr;
        // A name near the end of one window can have its value beyond it.
        constexpr std::size_t reach = 80;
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
