#include "git_sandbox/secrets/mask.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/text.hpp"
#include "git_sandbox/secrets/matcher.hpp"

#include <algorithm>

namespace git_sandbox {

std::string make_mask(std::string_view content, const std::vector<Secret>& findings)
{
    if (findings.size() >= Matcher::most_findings || std::ranges::any_of(findings, &Secret::is_whole_file))
        return std::string(mask_text);
    const auto* encoding = utf16_encoding(content);
    const auto text = encoding != nullptr ? decode_text(content) : std::string(content);

    std::string masked;
    std::size_t done = 0;
    for (const auto& finding : findings) {
        if (finding.offset >= done) {
            const bool is_wrapped = text.substr(finding.offset, finding.length) != finding.secret;
            masked.append(text, done, finding.offset - done)
                .append(is_wrapped ? to_base64(mask_text) : std::string(mask_text));
        }
        done = std::max<std::size_t>(done, finding.offset + finding.length);
    }
    masked.append(text, done);
    // A shorter value, such as "postgres", is likely to be a harmless word elsewhere.
    constexpr std::size_t distinctive = 10;
    for (const auto& finding : findings)
        if (finding.secret.size() >= distinctive && contains(masked, finding.secret))
            masked = replace_all(masked, finding.secret, mask_text);
    return encoding != nullptr ? std::string(content.substr(0, 2)) + convert_encoding(masked, "UTF-8", encoding)
                               : masked;
}

} // namespace git_sandbox
