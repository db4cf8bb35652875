#pragma once

#include "git_sandbox/agent/host_setup.hpp"
#include "git_sandbox/runtime/session.hpp"
#include "git_sandbox/secrets/scanner.hpp"

namespace git_sandbox {

/// Carries pieces of the user's set-up into a launch: with their secrets masked, and their paths as they are inside.
/// What cannot work there is named to the user, once.
class SetupCopier {
public:
    /// The launch must have its mounts already.
    SetupCopier(const HostSetup& setup, const Scanner& scanner, Launch& launch, User& user);

    /// A file or a folder of the agent's own folder.
    void copy(const std::string& name) const;
    /// Writes a settings file there.
    void write(const std::string& name, const Json& settings) const;

    /// Hooks and the like, less each command that cannot run inside. `what` names them, as in "a hook".
    Json carry(Json value, const std::string& what) const;
    /// The table of a local MCP server, or null.
    Json carry_server(Json table, const std::string& name) const;
    /// The variables that hold no secret, and have no meaning on the host alone.
    Json carry_variables(const Json& variables) const;

private:
    bool carry_words(Strings& words, const std::string& what, const std::string& other_fix) const;
    bool carry_command(Json& table, const std::string& what) const;
    std::string host_only(const std::string& word) const;
    void copy_script(const std::string& name) const;
    void require(const std::string& program, const std::string& what, const std::string& other_fix) const;
    std::string masked_value(const std::string& name, const std::string& value) const;
    std::string relocated(std::string_view text) const;

    const HostSetup& setup_;
    const Scanner& scanner_;
    Launch& launch_;
    User& user_;
    fs::path from_;
    fs::path to_;
};

} // namespace git_sandbox
