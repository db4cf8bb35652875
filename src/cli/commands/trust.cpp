#include "commands.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int trust(Invocation& call)
{
    const auto config = call.workspace().repository_config();
    if (!config)
        throw Error(fmt::format("this repository has no {}", repository_config_name));
    const auto asked = call.workspace().layers().withheld();
    if (asked.empty()) {
        call.terminal.say(config->is_trusted() ? "This content is trusted already."
                                               : "It only tightens the sandbox, which needs no trust.");
        return 0;
    }
    Page page(STDOUT_FILENO);
    page.line(fmt::format("{} asks for:", repository_config_name), Colour::bold);
    for (const auto& [key, setting] : asked)
        page.line(fmt::format("  {} = {}", key, setting.value.dump()));
    if (!config->dockerfile.empty())
        page.line("Its Dockerfile, which is built with the host's network:", Colour::bold).block(config->dockerfile);
    call.terminal.print(page);
    call.require_consent("Trust exactly this content?", "it is not trusted");
    config->trust();
    call.terminal.say("Trusted, until the file changes.");
    return 0;
}

} // namespace

CommandSpec trust_command()
{
    return {.name = "trust",
            .usage = "[--yes]",
            .summary = "accept the repository's own config",
            .options = {{"-y,--yes", "", "do not ask"}},
            .run = trust};
}

} // namespace git_sandbox
