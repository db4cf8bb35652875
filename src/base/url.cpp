#include "git_sandbox/base/url.hpp"

#include "git_sandbox/base/pattern.hpp"

#include <fmt/format.h>

namespace git_sandbox {

std::optional<Url> Url::parse(std::string_view text)
{
    static const Pattern shape(
        R"(^([A-Za-z][A-Za-z0-9+.-]*)://(?:[^/?#\\\s]*@)?(\[[0-9A-Fa-f:.]+\]|[\w.-]+)(?::(\d{1,5}))?([/?#]\S*)?$)");
    const auto parts = shape.find(text);
    if (parts.empty())
        return std::nullopt;
    const auto scheme = lowercase(parts[1]);
    const auto port = parse_number(parts[3]).value_or(scheme == "http" ? 80 : 443);
    if (port == 0 || port > 65535)
        return std::nullopt;
    return Url{scheme, lowercase(trim(parts[2], "[]")), static_cast<std::uint16_t>(port), std::string(parts[4])};
}

std::string Url::authority() const
{
    return contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

std::string without_credentials(std::string_view text)
{
    static const Pattern user(R"(://[^/\s]*@)");
    std::string clean(text);
    for (const auto& match : user.find_all(text))
        clean = replace_all(clean, match[0], "://");
    return clean;
}

} // namespace git_sandbox
