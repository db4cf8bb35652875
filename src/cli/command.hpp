#pragma once

#include "arguments.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/workflow/workspace.hpp"
#include "terminal.hpp"

namespace git_sandbox {

/// What a command is given.
class Invocation {
public:
    explicit Invocation(Terminal& output) : terminal(output) {}

    /// Opens the repository on first use, and finishes any run that was interrupted.
    Workspace& workspace();
    bool is_in_repository();
    /// With the repository's file, where there is a repository.
    Settings settings();

    enum class Wanted : unsigned char { ended, any, live };
    /// The run that the first word names, or else the latest.
    Run chosen_run(Wanted wanted = Wanted::ended);
    /// The paths after "--", within the tree.
    Strings chosen_paths();
    /// The first word, which must be one of these. With no word, the first of them.
    std::string action(const Strings& actions) const;

    /// Returns on --yes or the user's yes. Else it throws an Error that says what was therefore not done.
    void require_consent(const std::string& question, const std::string& not_done, const std::string& hint = {});

    Terminal& terminal;
    Arguments arguments;

private:
    std::optional<Workspace> workspace_;
};

struct CommandSpec {
    std::string name;
    std::string usage;
    std::string summary;
    std::vector<Option> options;
    std::size_t most_words = 0;
    int (*run)(Invocation&) = nullptr;
    /// The exit status for an error.
    int failure_status = 1;
    /// Its words go to another program, options and all.
    bool passes_words_on = false;
};

inline constexpr int refused_status = 125;

const std::vector<CommandSpec>& all_commands();
/// Those that come before an agent's name, and those that every command takes.
const std::vector<Option>& run_options();
const std::vector<Option>& common_options();

/// A run of an agent, `shell` or `run`.
int start_run(Invocation& call, const std::string& name, const Strings& arguments);

} // namespace git_sandbox
