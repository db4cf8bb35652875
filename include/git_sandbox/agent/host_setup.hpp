#pragma once

#include "git_sandbox/base/process.hpp"
#include "git_sandbox/config/agent.hpp"

#include <mutex>

namespace git_sandbox {

/// An agent as the user has set it up on the host. A repository's own settings for the agent are no part of it.
struct HostSetup {
    Agent agent;
    /// What the agent is started with.
    Strings arguments;
    /// Empty outside a run.
    fs::path work_tree;
    /// The user's settings file, with the profile that the arguments choose.
    Json own = Json::object();
    /// The same with the machine's and the company's, as the agent would see them.
    Json settings = Json::object();
    std::string profile_file;

    /// Throws an Error where settings that choose the login are in the work tree, and so the agent's to change.
    static HostSetup read(const Agent& agent, const Strings& arguments, const fs::path& work_tree);

    /// Where the agent keeps a file of this name.
    fs::path file(const std::string& name) const;
    /// The settings' `env` wins over the environment.
    std::string variable(const std::string& name) const;
    /// Fills in ${NAME} and ${NAME:-DEFAULT}.
    std::string expand(std::string_view text) const;
    /// "NAME" for a variable that is switched on, or "POINTER=VALUE" for a setting.
    bool holds(const std::string& condition) const;
    /// The header lines that the table of a provider or of an MCP server asks for.
    Strings headers_in(const Json& table) const;
    /// Where a word of a command leads on the host. Empty for a word that is no path.
    fs::path path_in(std::string_view word) const;
    /// Holds rule 3 for what the host runs or obeys: throws an Error for a word that leads into the work tree.
    void require_outside(const Strings& words, const std::string& what) const;
    /// A program of the user's, checked so, and with no folder of the work tree on its PATH.
    Strings host_command(const Strings& words, const std::string& what, const std::string& own_path = {}) const;
    /// The text of an item in the macOS keychain, or "".
    std::string keychain_item(const std::string& name) const;
};

/// A JSON or TOML file. Null where it is missing or empty.
Json read_settings(const fs::path& file);
/// What a JSON pointer leads to, or null.
Json value_at(const Json& document, const std::string& pointer);

/// Runs a program of the user's in an empty folder, where there is nothing of the agent's making for it to load.
Output run_on_host(Command command, const CaptureOptions& options = {});

/// A command of the user's that prints a credential. Thread-safe.
class Helper {
public:
    enum class Age : unsigned char { recent, fresh };

    explicit Helper(Strings command) : command_(std::move(command)) {}

    std::string output(Age age);

private:
    Strings command_;
    std::mutex mutex_;
    std::string output_;
    std::int64_t made_at_ = 0;
};

} // namespace git_sandbox
