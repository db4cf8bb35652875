#include "git_sandbox/secrets/mask.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/text.hpp"
#include "git_sandbox/secrets/matcher.hpp"

#include <algorithm>

namespace git_sandbox {

namespace {

/// Each filling is one that the scan takes for a placeholder.
std::string filling_for(std::string_view piece)
{
    const auto is_all = [&](const char* letters) { return piece.find_first_not_of(letters) == std::string_view::npos; };
    if (is_all("0123456789"))
        return "1" + std::string(piece.size() - 1, '0');
    const bool is_upper = is_all("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    const bool is_hex = is_all("0123456789abcdef") || is_all("0123456789ABCDEF");
    const std::string_view word = is_hex ? (is_upper ? "DEADBEEF" : "deadbeef") : (is_upper ? "MASKED" : "masked");
    std::string filling;
    while (filling.size() < piece.size())
        filling += word;
    return filling.substr(0, piece.size());
}

std::string stand_in_for(const Secret& finding)
{
    // What stays of a value with no rule of its own: a URL's scheme, or a tag such as pk_live_ before random text.
    static const Pattern tag(R"(^([a-z][a-z0-9+]{1,15}://)|^((?:[a-z][a-z0-9]{1,7}[_:-]){1,2})[A-Za-z0-9+/=]{20,}$)");
    static const Pattern separator(R"(\\[rn]|[-\s._:/@?&=])");
    const std::string_view secret = finding.secret;
    const auto tagged = tag.find(secret);
    const auto prefix_size = std::max(finding.prefix.size(), tagged.empty() ? 0 : tagged[1].size() + tagged[2].size());
    std::string text(secret.substr(0, prefix_size));
    const auto fill_until = [&](const char* end) {
        if (const std::string_view piece(secret.data() + text.size(), end); !piece.empty())
            text += filling_for(piece);
    };
    // In a password, the places of its punctuation would be a good part of it.
    constexpr std::size_t long_enough = 24;
    if (secret.size() >= long_enough)
        for (const auto& match : separator.find_all(secret.substr(prefix_size))) {
            fill_until(match[0].data());
            text += match[0];
        }
    fill_until(secret.data() + secret.size());
    // Strict readers of base64 want the spare bits before the padding to be zero.
    if (const auto last = text.find_last_not_of('=');
        text.ends_with('=') && last >= prefix_size && last != std::string::npos)
        text[last] = 'A';
    return text;
}

} // namespace

std::string make_mask(std::string_view content, const std::vector<Secret>& findings)
{
    // No mask can stand in for a part of an archive.
    const auto hides_all = [](const Secret& finding) { return finding.is_whole_file || !finding.member.empty(); };
    if (findings.size() >= Matcher::most_findings || std::ranges::any_of(findings, hides_all))
        return std::string(mask_text);
    const auto* encoding = utf16_encoding(content);
    const auto text = encoding != nullptr ? decode_text(content) : std::string(content);

    std::string masked;
    std::size_t done = 0;
    for (const auto& finding : findings) {
        if (finding.offset >= done) {
            const bool is_wrapped = text.substr(finding.offset, finding.length) != finding.secret;
            masked.append(text, done, finding.offset - done)
                .append(is_wrapped ? to_base64(stand_in_for(finding)) : stand_in_for(finding));
        }
        done = std::max<std::size_t>(done, finding.offset + finding.length);
    }
    masked.append(text, done);
    // A shorter value, such as "postgres", is likely to be a harmless word elsewhere.
    constexpr std::size_t distinctive = 10;
    for (const auto& finding : findings)
        if (finding.secret.size() >= distinctive && contains(masked, finding.secret))
            masked = replace_all(masked, finding.secret, stand_in_for(finding));
    return encoding != nullptr ? std::string(content.substr(0, 2)) + convert_encoding(masked, "UTF-8", encoding)
                               : masked;
}

Strings telling_parts(std::string_view content, const std::vector<Secret>& findings)
{
    constexpr std::size_t shortest = 8;
    Strings parts;
    for (const auto& finding : findings)
        for (const auto line :
             split(finding.is_whole_file && finding.member.empty() && !is_binary(content)
                       ? content
                       : std::string_view(finding.secret.size() < shortest ? finding.line_text : finding.secret),
                   "\r\n"))
            if (trim(line).size() >= shortest && !is_binary(line))
                parts.emplace_back(trim(line));
    return parts;
}

} // namespace git_sandbox
