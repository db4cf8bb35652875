#include "ecosystems.hpp"

#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/config/embedded.hpp"

namespace git_sandbox {

namespace {

const Json& data()
{
    static const auto parsed = parse_toml(embedded("config/packages.toml"));
    return parsed;
}

} // namespace

const Json& known(const std::string& ecosystem, const char* key)
{
    return member(member(data(), ecosystem), key);
}

bool is_unread_manifest(std::string_view path)
{
    static const Pattern unread("(?i)(?:^|/)(?:" + join(strings_of(data()["unread"]), "|") + ")$");
    return unread.found_in(path);
}

} // namespace git_sandbox
