#include "commands.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/config/embedded.hpp"

namespace git_sandbox {

namespace {

/// What can follow the words so far. The shells' scripts ask for this, so they never go out of date.
Strings candidates(const Strings& typed)
{
    auto options = with_common(run_options());
    const auto commands = all_commands();
    const auto name = count_leading_options(options, typed);
    const auto command = std::ranges::find(commands, name < typed.size() ? typed[name] : "", &CommandSpec::name);
    Strings words;
    if (name >= typed.size()) {
        for (const auto& each : commands)
            words.push_back(each.name);
        for (const auto& agent : Settings::from(load_layers(std::nullopt, {})).agents)
            words.push_back(agent.first);
    } else if (command == commands.end()) {
        return {};
    } else {
        options = with_common(command->options);
        static const Pattern actions(R"(^[a-z]+(?:\|[a-z]+)+)");
        for (const auto& match : actions.find_all(command->usage))
            for (const auto action : split(match[0], "|"))
                words.emplace_back(action);
    }
    static const std::map<std::string, Strings> values{{"--on-exit", {"ask", "keep", "commit", "revert"}},
                                                       {"--dirty", {"keep", "refuse"}},
                                                       {"--secrets", {"mask", "block", "warn"}},
                                                       {"--network", {"filtered", "bridge", "none"}},
                                                       {"--profile", {"default", "strict"}},
                                                       {"--engine", {"docker", "podman"}},
                                                       {"--waive", {"memory", "cpus", "pids", "node"}},
                                                       {"--fail-on", {"test", "serious", "not-checked"}},
                                                       {"--hooks", {"sandbox", "host", "none"}},
                                                       {"--format", {"text", "json", "sarif", "markdown"}},
                                                       {"login", {"claude", "codex"}}};
    if (!typed.empty() && values.contains(typed.back()))
        return values.at(typed.back());
    for (const auto& option : options)
        words.push_back(option.long_name());
    return words;
}

int completion(Invocation& call)
{
    const auto& words = call.arguments.words;
    if (!words.empty() && words.front() == "--after")
        call.terminal.print_list(candidates({words.begin() + 1, words.end()}), "text");
    else if (const auto script = embedded("config/completions/git-sandbox." + call.action({"bash", "zsh", "fish"}));
             !call.report({{"script", script}}))
        call.terminal.print_raw(script);
    return 0;
}

} // namespace

CommandSpec completion_command()
{
    return {.name = "completion",
            .usage = "bash|zsh|fish",
            .summary = "print a shell's completion script",
            .example = "completion bash",
            .run = completion,
            .passes_words_on = true};
}

} // namespace git_sandbox
