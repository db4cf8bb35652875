#pragma once

#include "git_sandbox/config/agent.hpp"

namespace git_sandbox {

/// An agent's login, where it lies on the host. The refresh token is never read.
class Login {
public:
    enum class Owner : unsigned char { variable, host_agent, backend };

    struct Token {
        std::string value;
        std::string account;
        bool has_expired = false;
    };

    /// In order: the agent's variables, the sandbox's own login, the host agent's.
    static std::optional<Login> find(const Agent& agent);
    /// Where `git sandbox login` keeps the agent's config folder.
    static fs::path own_folder(const Agent& agent);

    /// Read anew each time, since its owner may have renewed it.
    Token read() const;
    Strings header_lines(const Token& token) const;

    LoginKind kind;
    Owner owner{};
    /// Empty for a variable, and for the keychain.
    fs::path file;
    /// The API's address, with no final slash.
    std::string base_url;
};

} // namespace git_sandbox
