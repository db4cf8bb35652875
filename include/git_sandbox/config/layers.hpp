#pragma once

#include "git_sandbox/base/json.hpp"

#include <map>

namespace git_sandbox {

/// Starts an entry of the allow-list that is for downloads only.
inline constexpr const char* read_only_mark = "read ";

inline constexpr const char* repository_config_name = ".git-sandbox.toml";

/// What may name a tool or a service, and so stand in a path or a host name.
bool is_plain_name(std::string_view name);

/// Every setting by its dotted key, as the layers leave it: defaults, user, repository, profile, flags.
class Layers {
public:
    struct Value {
        Json value;
        /// "default", "FILE:LINE", "profile strict" or a flag.
        std::string origin;
    };

    using Values = std::map<std::string, Value>;
    enum class Source : unsigned char { user, trusted_repository, untrusted_repository };

    /// Starts with the built-in defaults.
    Layers();

    /// What differs from the defaults, and the layers again from that.
    Json save() const;
    static Layers load(const Json& saved);

    /// Reads a config file, and throws an Error with its file and line for any bad key or value.
    Values parse(std::string_view bytes, const std::string& file) const;
    void add(const Values& layer, Source source);
    /// For another tool's file that is trusted. It gives way to the repository's own file, the profile and the flags.
    void add_beneath(const Values& layer);
    /// One flag's value, as it was typed.
    Value parse_flag(const std::string& key, const std::string& text, const std::string& flag) const;
    void apply_profile(const std::string& name);

    /// True where the value leaves the sandbox as tight as it is, and runs nothing.
    bool tightens(const std::string& key, const Json& value) const;

    const Json& at(const std::string& key) const { return values_.at(key).value; }

    const Values& values() const { return values_; }

    /// What an untrusted repository asked for and did not get.
    const Values& withheld() const { return withheld_; }

    /// What the network's keys allow, in one list, and the part of it that the user wrote themselves.
    Strings allowed_hosts() const;

    const Strings& own_hosts() const { return own_hosts_; }

    const Json& service_defaults() const { return service_defaults_; }

private:
    const Json* default_for(const std::string& key) const;
    Json checked(const std::string& key, Json value, const std::string& origin) const;

    Values values_;
    Values withheld_;
    Json agent_defaults_;
    Json service_defaults_;
    Json profiles_;
    Strings own_hosts_;
};

} // namespace git_sandbox
