#include "commands.hpp"
#include "git_sandbox/network/policy.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int allow(Invocation& call)
{
    const auto& hosts = call.arguments.words;
    if (hosts.empty())
        throw Error("name a host to allow", "write NAME, NAME:PORT, *.SUFFIX or @GROUP");
    Policy checked(call.settings_without_repository().network.groups);
    for (const auto& host : hosts)
        checked.allow(host, Policy::Author::user);

    auto live = call.is_in_repository() ? call.journal().live() : std::vector<Run>{};
    std::erase_if(live, [&](const Run& run) {
        return call.arguments.has("--run") && call.arguments.value("--run") != std::to_string(run.record.id);
    });
    const bool saves = call.arguments.has("--save");
    if (live.empty() && !saves)
        throw Error("no such run is live here", fmt::format("keep it for later runs with `git sandbox allow --save {}`",
                                                            shell_quote(hosts.front())));
    for (const auto& host : hosts) {
        for (const auto& run : live)
            append_line(run.folder() / "allowed", trim(host));
        if (saves)
            append_line(saved_hosts_path(), trim(host));
    }
    auto ids = Json::array();
    for (const auto& run : live) {
        ids.push_back(run.record.id);
        call.terminal.say(
            fmt::format("Run {} may now reach {}, unless it is denied.", run.record.id, join(hosts, ", ")));
    }
    call.report({{"hosts", hosts}, {"runs", ids}, {"saved", saves}});
    if (saves)
        call.terminal.say("Saved in " + saved_hosts_path().string() + ".");
    return 0;
}

} // namespace

CommandSpec allow_command()
{
    return {.name = "allow",
            .usage = "HOST… [--save] [--run RUN]",
            .summary = "let the live runs reach a host",
            .options = {{"--save", "", "and all later runs"}, {"--run", "RUN", "only this live run"}},
            .most_words = SIZE_MAX,
            .run = allow};
}

} // namespace git_sandbox
