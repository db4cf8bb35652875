#include "../reports.hpp"
#include "../review_text.hpp"
#include "commands.hpp"
#include "git_sandbox/base/units.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

int list(Invocation& call)
{
    const auto records = call.journal().all();
    if (call.arguments.format() == "json") {
        auto json = Json::array();
        for (const auto& record : records)
            json.push_back(record_json(record));
        call.terminal.print_raw(format_json(json));
        return 0;
    }
    if (records.empty())
        call.terminal.say("No runs yet. Start one with `git sandbox claude`.");
    Page page(STDOUT_FILENO);
    for (const auto& record : records) {
        const bool has_count = record.state != RunState::live && record.state != RunState::open;
        page.add(fmt::format("{:>4}  {:<9} ", record.id, record.agent));
        page.add(fmt::format("{:<10} ", state_name(record)), record.state == RunState::live        ? Colour::green
                                                             : record.state == RunState::undecided ? Colour::yellow
                                                                                                   : Colour::none);
        page.line(fmt::format("{:<10} {} ago{}", has_count ? counted(record.changed_files, "file") : "",
                              format_duration(unix_time() - record.started), record.is_isolated ? ", isolated" : ""));
    }
    call.terminal.print(page);
    return 0;
}

} // namespace

CommandSpec list_command()
{
    return {.name = "list", .summary = "list past and live runs", .run = list};
}

} // namespace git_sandbox
