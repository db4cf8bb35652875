#include "commands.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int trust(Invocation& call)
{
    const auto config = call.inputs().repository_config();
    const auto gitleaks = call.inputs().scan_config();
    if (!config && gitleaks.text.empty())
        throw Error(fmt::format("this repository has no {}, and none of gitleaks' files", repository_config_name));
    const auto& asked = call.inputs().layers.withheld();
    const bool gitleaks_asks = !gitleaks.text.empty() && !gitleaks.is_trusted();
    if (asked.empty() && !gitleaks_asks) {
        call.terminal.say(!config || config->is_trusted() ? "This content is trusted already."
                                                          : "It only tightens the sandbox, which needs no trust.");
        return 0;
    }
    Page page(STDOUT_FILENO);
    if (!asked.empty())
        page.line(fmt::format("{} asks for:", repository_config_name), Colour::bold);
    for (const auto& [key, setting] : asked)
        page.line(fmt::format("  {} = {}", key, setting.value.dump()));
    if (!asked.empty() && !config->dockerfile.empty())
        page.line("Its Dockerfile, which is built with the host's network:", Colour::bold).block(config->dockerfile);
    if (gitleaks_asks)
        page.line("gitleaks' files, whose allowlists and rules can unmask your own secrets:", Colour::bold)
            .block(gitleaks.text)
            .line();
    call.terminal.print(page);
    call.require_consent("Trust exactly this content?", "it is not trusted");
    if (config)
        config->trust();
    if (gitleaks_asks)
        gitleaks.trust();
    call.terminal.say("Trusted, until a file changes.");
    return 0;
}

} // namespace

CommandSpec trust_command()
{
    return {.name = "trust",
            .usage = "[--yes]",
            .summary = "accept the repository's own config, and its gitleaks files",
            .options = {{"-y,--yes", "", "do not ask"}},
            .run = trust};
}

} // namespace git_sandbox
