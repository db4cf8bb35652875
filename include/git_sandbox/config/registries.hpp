#pragma once

#include "git_sandbox/config/mirrors.hpp"
#include "git_sandbox/config/settings.hpp"

namespace git_sandbox {

struct Registry {
    /// A table of config/registries.toml.
    std::string kind;
    /// With no user name, password or final slash.
    std::string url;
    /// The header line with the user's login, or "". Never printed, logged or stored.
    std::string login;
};

/// The registries of the user's package tools, with their logins. No file of a repository has a say in this.
struct HostRegistries {
    std::vector<Registry> all;
    /// The same set-up for the container, less all logins: files by their paths in the home directory, and variables.
    std::map<std::string, std::string> files;
    std::map<std::string, std::string> variables;
    /// What could not be read, and why.
    Strings problems;

    static HostRegistries read(const Settings& settings, const std::vector<Mirrors>& mirrors);

    /// Takes a login out of the URL, where it has one and none is given. What is no web address is passed over.
    void add(const std::string& kind, std::string_view url, std::string login = {});
};

} // namespace git_sandbox
