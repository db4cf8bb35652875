#pragma once

#include "git_sandbox/agent/host_setup.hpp"

#include <memory>

namespace git_sandbox {

/// An agent's login, where it lies on the host, and the one address that it is for. The refresh token is never read.
class Login {
public:
    enum class Owner : unsigned char { settings, host_agent, backend };

    struct Token {
        std::string value;
        std::string account;
        bool has_expired = false;
        /// NAME=VALUE pairs that are no secret, such as the plan.
        Strings facts;
    };

    /// The one that the agent itself would choose. The sandbox's own stands in for the host agent's stored one.
    /// Throws an Error where the set-up names a service that cannot be relayed.
    static std::optional<Login> find(const HostSetup& setup);
    /// Where `git sandbox login` keeps the agent's config folder.
    static fs::path own_folder(const Agent& agent);

    /// Read anew each time, since its owner may have renewed it.
    Token read(Helper::Age age = Helper::Age::recent) const;
    Strings header_lines(const Token& token) const;

    LoginKind kind;
    Owner owner{};
    /// For the user to read: "ANTHROPIC_API_KEY", "your login".
    std::string source;
    /// Its text comes from one of these.
    std::string key;
    std::shared_ptr<Helper> helper;
    std::function<std::string()> stored;

    /// The API's address, with no final slash.
    std::string base_url;
    std::string query;
    Strings extra_headers;
    Strings api_paths;
    Strings api_env;
    /// The agent turns features on by this name.
    std::string provider = "OpenAI";
    /// A variable that names another address, in vain.
    std::string ignored_variable;
};

} // namespace git_sandbox
