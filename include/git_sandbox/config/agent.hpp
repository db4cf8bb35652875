#pragma once

#include "git_sandbox/base/json.hpp"

namespace git_sandbox {

/// One way for an agent to be logged in. config/agents.toml explains the keys.
struct LoginKind {
    std::string variable;
    std::string file;
    std::string keychain;
    /// JSON pointers into the file.
    std::string token;
    std::string expires_ms;
    std::string account;
    bool renewable = false;
    std::string upstream;
    std::string header = "Authorization: Bearer {}";
    std::string account_header;
    /// The variable that holds the placeholder in the container, and the one for the real key where that differs.
    std::string inside;
    std::string inside_unrelayed;
};

struct Agent {
    std::string name;
    std::string package;
    std::string version;
    bool preinstalled = false;
    Strings command;
    Strings yolo;
    Strings api_arguments;
    Strings env;
    Strings api_env;
    Strings hosts;
    Strings api_paths;
    std::string base_url;
    std::string base_url_variable;
    std::string config_folder;
    std::string config_variable;
    std::string instructions;
    Strings resume;
    std::string conversation_header;
    Strings resume_by_id;
    Strings resume_keeps;
    Strings resume_after;
    Strings branch_off;
    Strings copy;
    std::string settings_file;
    Strings settings_keys;
    std::string prepare;
    Strings own_login_variables;
    Strings login_command;
    Strings refresh_command;
    std::string refresh_input;
    std::string refresh_done;
    std::vector<LoginKind> logins;

    static Agent from_table(const std::string& name, const Json& table);
    fs::path host_config_folder() const;
};

} // namespace git_sandbox
