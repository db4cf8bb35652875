#include "git_sandbox/cli/dispatch.hpp"

#include "attempts/attempt.hpp"
#include "editor/editor_link.hpp"
#include "git_sandbox/agent/named_paths.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/search_path.hpp"
#include "git_sandbox/base/spelling.hpp"
#include "git_sandbox/config/embedded.hpp"
#include "help.hpp"
#include "starting/detach.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

/// `git sandbox claude --isolate` would start a run that is not isolated.
void check_for_our_options(Invocation& call, const std::string& name, const Strings& its_own, const Strings& given)
{
    const auto ours = with_common(run_options());
    for (const auto& word : std::ranges::subrange(given.begin(), std::ranges::find(given, "--"))) {
        const auto option = std::ranges::find(ours, cut(word, "=").first, &Option::long_name);
        if (option == ours.end() || word == "--help" || word == "--version" || has(its_own, option->long_name()))
            continue;
        const auto text =
            fmt::format("{} is an option of git-sandbox, and after `{}` it would not apply", option->long_name(), name);
        const auto hint =
            fmt::format("put it first: `git sandbox {} {}`", trim(option->long_name() + " " + option->value), name);
        if (!its_own.empty())
            throw Error(text, hint);
        call.terminal.warn(text, hint);
    }
}

/// The options before a name, which may also stand between `run` and its command.
Strings take_leading_options(Arguments& arguments, const Strings& words)
{
    const auto known = with_common(run_options());
    const auto rest = words.begin() + static_cast<std::ptrdiff_t>(count_leading_options(known, words));
    arguments.parse(known, {words.begin(), rest});
    for (auto& flag : arguments.flags)
        if (flag.key == "run.with")
            flag.value = fs::absolute(flag.value);
    return {rest, words.end()};
}

void apply_common_options(Invocation& call)
{
    call.terminal.is_quiet = call.arguments.has("--quiet");
    start_logging(call.arguments.has("--verbose") ? Verbosity::verbose : Verbosity::normal);
}

int run_named_agent(Invocation& call, const std::string& name, const Strings& rest)
{
    call.arguments.format();
    apply_common_options(call);
    // An SDK starts us wherever its script is, and names the project in this way.
    if (const auto usual = call.settings_without_repository().agents; usual.contains(name))
        for (const auto& folder : values_of(usual.at(name).folder_options, rest))
            if (fs::path(folder).is_absolute())
                fs::current_path(folder);
    const auto agents = call.is_in_repository() ? call.inputs_for_new_run().settings.agents : call.settings().agents;
    if (agents.contains(name)) {
        check_for_our_options(call, name, agents.at(name).own_options, rest);
        return start_run(call, name, rest);
    }
    Strings known;
    for (const auto& command : all_commands())
        known.push_back(command.name);
    for (const auto& agent : agents)
        known.push_back(agent.first);
    const auto hint = suggestion(name, known);
    throw Error(fmt::format("`{}` is neither a command nor an agent", name),
                hint.empty() ? fmt::format("to run a program, use `git sandbox run -- {}`", shell_quote(name)) : hint);
}

int run_words(Invocation& call, const Strings& words, int& failure_status)
{
    auto& arguments = call.arguments;
    auto rest = take_leading_options(arguments, words);
    if (arguments.has("--version")) {
        call.terminal.print_raw("git-sandbox " GIT_SANDBOX_VERSION "\n");
        return 0;
    }
    const auto commands = all_commands();
    if (rest.empty() || rest.front() == "help") {
        const auto topic = std::ranges::find(commands, rest.size() > 1 ? rest[1] : "", &CommandSpec::name);
        call.terminal.print_raw(topic != commands.end()                 ? help_for(*topic)
                                : has(rest, "-a") || has(rest, "--all") ? full_help()
                                                                        : short_help());
        return arguments.has("--help") || !rest.empty() ? 0 : refused_status;
    }

    const auto name = rest.front();
    rest.erase(rest.begin());
    const auto command = std::ranges::find(commands, name, &CommandSpec::name);
    if (command == commands.end() && arguments.has("--help")) {
        call.terminal.print_raw(full_help());
        return 0;
    }
    if (command == commands.end())
        return run_named_agent(call, name, rest);
    failure_status = command->failure_status;
    if (name == "run")
        rest = take_leading_options(arguments, rest);
    if (name == "shell")
        check_for_our_options(call, name, {"--verbose"}, {rest.begin(), std::ranges::find(rest, "-c")});
    if (command->passes_words_on && rest != Strings{"-h"} && rest != Strings{"--help"})
        arguments.words = rest;
    else
        arguments.parse(with_common(command->options), rest);
    if (arguments.has("--help")) {
        call.terminal.print_raw(help_for(*command));
        return 0;
    }
    // A path that a command would ignore must not turn into a decision on the whole run.
    const bool takes_paths = contains(command->usage, "PATH");
    if (!command->passes_words_on &&
        (arguments.words.size() > command->most_words || (!arguments.after_dashes.empty() && !takes_paths)))
        throw Error("too many arguments", fmt::format("usage: git sandbox {} {}", name, command->usage));
    if (arguments.has("--dry-run") && !command->passes_words_on && !contains(command->usage, "--dry-run"))
        throw Error(command->name + " has no dry run");
    arguments.format(command->formats);
    apply_common_options(call);
    return command->run(call);
}

/// Under the name `git-sandbox-AGENT`, the program stands in for that agent's, and all words are the agent's.
Strings words_for(const std::string& program, Strings words)
{
    const std::string agent(cut(file_name(program), "git-sandbox-").second);
    if (!contains(embedded("config/agents.toml"), fmt::format("\n[agents.{}]", agent)))
        return words;
    // VS Code's extension first names the program that it would have started.
    if (!words.empty() && words.front().starts_with('/') && file_name(words.front()) == agent)
        words.erase(words.begin());
    words.insert(words.begin(), agent);
    return words;
}

} // namespace

int dispatch(const std::string& program, const Strings& given)
{
    const auto words = words_for(program, given);
    take_work_tree_off_path();
    start_logging(Verbosity::normal);
    Terminal terminal;
    int failure_status = refused_status;
    Invocation call(terminal);
    const auto fail = [&](const std::string& text, const std::string& hint) {
        terminal.fail(text, hint);
        if (call.arguments.has("--acp") && failure_status == refused_status)
            EditorLink::refuse_editor(fmt::format("git-sandbox: {}{}{}", text, hint.empty() ? "" : "\nhint: ", hint));
    };
    try {
        call.words = words;
        call.is_launcher = words != given;
        const auto [role, value] = cut(words.empty() ? std::string_view() : words.front(), "=");
        if (role == Attempt::role)
            return Attempt::carry_out(call);
        if (role == Detached::role) {
            call.started_pipe = static_cast<int>(parse_number(value).value_or(STDERR_FILENO));
            ::fcntl(call.started_pipe, F_SETFD, FD_CLOEXEC);
            call.words.erase(call.words.begin());
        }
        return run_words(call, call.words, failure_status);
    } catch (const Error& failure) {
        fail(failure.what(), failure.hint());
    } catch (const std::exception& failure) {
        fail(failure.what(), "");
    }
    return failure_status;
}

} // namespace git_sandbox
