#include "../lend_terminal.hpp"
#include "commands.hpp"
#include "git_sandbox/agent/connect.hpp"
#include "git_sandbox/runtime/engine.hpp"

namespace git_sandbox {

namespace {

int shell(Invocation& call)
{
    const auto& words = call.arguments.words;
    if (words.empty() || !parse_number(words.front()))
        return start_run(call, "shell", words);
    const auto run = call.chosen_run(Invocation::Wanted::live);
    const auto setup = run.setup();
    const auto engine = Engine::find(setup.engine);
    const bool has_terminal = input_for_our_streams() == ContainerSpec::Input::terminal;
    Strings arguments{"exec",
                      "--interactive",
                      has_terminal ? "--tty" : "--tty=false",
                      engine.detach_keys_option(),
                      setup.container,
                      init_path,
                      "join",
                      "sh",
                      "-c",
                      fmt::format(R"([ ! -f {0}/environment ] || . {0}/environment; exec bash "$@")", inbox_path),
                      "sh"};
    arguments.insert(arguments.end(), words.begin() + 1, words.end());
    const auto command = engine.command(arguments);
    return has_terminal ? run_on_terminal(call, run, command) : run_attached(command);
}

} // namespace

CommandSpec shell_command()
{
    return {.name = "shell",
            .usage = "[RUN] [BASH'S ARGUMENTS]",
            .summary = "open a shell in a new sandbox, or in a live run",
            .run = shell,
            .failure_status = refused_status,
            .passes_words_on = true};
}

} // namespace git_sandbox
