#include "git_sandbox/agent/login.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/process.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/base/url.hpp"

namespace git_sandbox {

namespace {

std::string read_keychain(const std::string& item)
{
    return item.empty() || !is_installed("security")
               ? ""
               : capture({{"security", "find-generic-password", "-s", item, "-w"}}).out;
}

std::string base_url_for(const Agent& agent, const LoginKind& kind)
{
    auto url = agent.base_url.empty() ? environment(agent.base_url_variable) : agent.base_url;
    url = std::string(trim(url.empty() ? kind.upstream : url, "/ "));
    if (!url.starts_with("http") || !Url::parse(url))
        throw Error(fmt::format("`{}` is not an address for {}'s API", without_credentials(url), agent.name),
                    "it must start with https:// or http://");
    return url;
}

} // namespace

fs::path Login::own_folder(const Agent& agent)
{
    return state_folder() / "logins" / agent.name;
}

std::optional<Login> Login::find(const Agent& agent)
{
    for (const auto owner : {Owner::variable, Owner::backend, Owner::host_agent}) {
        for (const auto& kind : agent.logins) {
            if (kind.variable.empty() == (owner == Owner::variable))
                continue;
            const auto folder = owner == Owner::backend ? own_folder(agent) : agent.host_config_folder();
            // On a Mac the keychain comes first. Claude Code keeps .claude.json beside its folder unless that was
            // moved.
            std::vector<fs::path> places{owner == Owner::variable ? fs::path() : folder / kind.file};
            if (owner == Owner::host_agent)
                places = {fs::path(), folder / kind.file};
            if (owner == Owner::host_agent && kind.file.starts_with(agent.config_folder))
                places.push_back(home_folder() / kind.file);
            for (const auto& place : places) {
                Login login{kind, owner, place};
                if (login.read().value.empty())
                    continue;
                login.base_url = base_url_for(agent, kind);
                return login;
            }
        }
    }
    return std::nullopt;
}

Login::Token Login::read() const
{
    if (owner == Owner::variable)
        return {std::string(trim(environment(kind.variable)))};
    const auto text = decode_text(file.empty() ? read_keychain(kind.keychain) : read_file(file).value_or(""));
    if (trim(text).empty())
        return {};
    const auto stored = Json::parse(text, nullptr, false);
    if (stored.is_discarded())
        throw Error(fmt::format("the login in {} is not valid JSON", file.empty() ? "the keychain" : file.string()),
                    "log in again with the agent, or with `git sandbox login`");
    const auto at = [&](const std::string& pointer) {
        return !pointer.empty() && stored.contains(Json::json_pointer(pointer)) ? stored.at(Json::json_pointer(pointer))
                                                                                : Json();
    };
    const auto expires = at(kind.expires_ms);
    constexpr std::int64_t margin_seconds = 30;
    return {join(strings_of(at(kind.token)), ""), join(strings_of(at(kind.account)), ""),
            expires.is_number() && expires.get<std::int64_t>() / 1000 < unix_time() + margin_seconds};
}

Strings Login::header_lines(const Token& token) const
{
    Strings headers{replace_all(kind.header, "{}", token.value)};
    if (!token.account.empty())
        headers.push_back(replace_all(kind.account_header, "{}", token.account));
    return headers;
}

} // namespace git_sandbox
