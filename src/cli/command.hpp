#pragma once

#include "arguments.hpp"
#include "git_sandbox/journal/inputs.hpp"
#include "git_sandbox/journal/transaction.hpp"
#include "git_sandbox/review/review.hpp"
#include "terminal/terminal.hpp"

namespace git_sandbox {

/// What a command is given.
class Invocation {
public:
    explicit Invocation(Terminal& output) : terminal(output) {}

    /// Each is opened on first use, which also deals with whatever was interrupted.
    const Repository& repository();
    Journal& journal();
    /// In place of the one that the user is in.
    void open(Git git);
    /// Those of the work tree as it is, or those of the chosen run once there is one.
    const RunInputs& inputs();
    /// The first of those, to be added to.
    RunInputs& inputs_for_new_run();

    /// For an attempt, which goes by those of the process that started it.
    void take_inputs_over(const Json& inputs) { inputs_.emplace(RunInputs::from_json(repository(), inputs)); }

    /// This program, with a word that says what it is for. A child of fork could not use libcurl on macOS.
    Command new_process(const std::string& role) const;

    /// For gc.
    void let_go_of_store() { store_.reset(); }

    bool is_in_repository();
    /// With the repository's file, where there is a repository.
    Settings settings();

    Settings settings_without_repository() const { return Settings::from(load_layers(std::nullopt, arguments.flags)); }

    enum class Wanted : unsigned char { ended, any, any_here, live };
    /// The run that the first word names, or else the latest.
    Run chosen_run(Wanted wanted = Wanted::ended);
    Run run_named(const std::string& word, Wanted wanted = Wanted::ended);
    /// The run of this worktree, live or not, and the step that a word such as "7.3" names. Its inputs are used.
    std::pair<Run, unsigned> step_named(const std::string& word);
    /// The runs of this worktree from one number to another that are not reverted, oldest first. An isolated one that
    /// has not been applied counts only where they all are such.
    std::vector<Run> runs_between(std::uint64_t first, std::uint64_t last);

    /// Has `inputs` give this run's from now on.
    void use_inputs_of(const Run& run) { inputs_.emplace(RunInputs::of(repository(), run, arguments.flags)); }

    /// chosen_run, with the result of an open run taken anew.
    Run current_run(Wanted wanted = Wanted::ended);
    /// The same, where the word may be a range such as `3..5`, and with the state that plain git may have given it.
    Run current_runs(Wanted wanted = Wanted::ended);

    Review review_of(const Run& run) { return git_sandbox::review_of(repository(), inputs(), run, terminal); }

    /// The paths after "--", within the tree.
    Strings chosen_paths();
    /// The first word, which must be one of these. With no word, the first of them.
    std::string action(const Strings& actions) const;

    /// Returns on --yes or the user's yes. Else it throws an Error that says what was therefore not done.
    void require_consent(const std::string& question, const std::string& not_done, const std::string& hint = {});

    /// Prints it, and is true, where JSON was asked for.
    bool report(const Json& json);

    Terminal& terminal;
    Arguments arguments;
    /// The command line as it came.
    Strings words;
    /// The program was started as `git-sandbox-AGENT`.
    bool is_launcher = false;
    /// In the process of a detached run: where it tells the first process that the run has started.
    int started_pipe = -1;
    /// While a decision is made in several repositories.
    Joint* joint = nullptr;

private:
    std::optional<Repository> repository_;
    std::optional<Journal> journal_;
    std::optional<FileLock> store_;
    std::optional<RunInputs> inputs_;
};

struct CommandSpec {
    std::string name;
    std::string usage;
    std::string summary;
    /// To follow `git sandbox`.
    std::string example;
    std::vector<Option> options;
    std::size_t most_words = 0;
    int (*run)(Invocation&) = nullptr;
    /// The exit status for an error.
    int failure_status = 1;
    /// Its words go to another program, options and all.
    bool passes_words_on = false;
    /// Beside text.
    Strings formats{"json"};
};

inline constexpr int refused_status = 125;

struct CommandGroup {
    std::string title;
    /// For the short help.
    std::vector<CommandSpec> common;
    std::vector<CommandSpec> others;
};

struct OptionGroup {
    std::string title;
    std::vector<Option> options;
};

const std::vector<CommandGroup>& command_groups();
std::vector<CommandSpec> all_commands();
/// Those that come before an agent's name, and those that every command takes.
const std::vector<OptionGroup>& run_option_groups();
std::vector<Option> run_options();
const std::vector<Option>& common_options();
std::vector<Option> with_common(std::vector<Option> options);

/// A run of an agent, `shell` or `run`.
int start_run(Invocation& call, const std::string& name, const Strings& arguments);

} // namespace git_sandbox
