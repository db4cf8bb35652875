#include "commands.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/review/earlier_work.hpp"
#include "reports/reports.hpp"
#include "reports/review_text.hpp"
#include "reports/run_table.hpp"

namespace git_sandbox {

namespace {

int list(Invocation& call)
{
    LaterCommits commits(call.repository(), call.journal());
    const auto folder = call.repository().sandbox_folder();
    const bool wants_json = call.arguments.format() == "json";
    auto json = Json::array();
    std::vector<Strings> rows{{"RUN", "AGENT", "STATE", "FILES", "BRANCH", "TOOK", "STARTED", "TASK"}};
    for (const auto& listed : call.journal().all()) {
        Run run(folder, listed);
        commits.update_state(run);
        const auto& record = run.record;
        const auto task = task_of(run);
        if (wants_json) {
            json.push_back(record_json(record));
            json.back()["task"] = task;
        }
        const bool has_count = record.state != RunState::live && record.state != RunState::open;
        rows.push_back({std::to_string(record.id), record.agent,
                        record.is_decision() && record.ended != 0
                            ? (record.is_rejected ? "undone" : "done")
                            : state_name(record) + (record.is_isolated && !record.is_in_tree ? ", isolated" : ""),
                        has_count ? std::to_string(record.changed_files) : "", cut_to(record.branch, 24),
                        record.kind == Operation::Kind::run
                            ? format_duration((record.ended == 0 ? unix_time() : record.ended) - record.started)
                            : "",
                        format_duration(unix_time() - record.started) + " ago", task});
    }
    if (call.report(json))
        return 0;
    if (rows.size() == 1)
        call.terminal.say("No runs yet. Start one with `git sandbox claude`.");
    else
        call.terminal.print(table_of(rows, [](const std::string& cell, std::size_t column) {
            return column != 2                     ? Colour::none
                   : cell.starts_with("live")      ? Colour::green
                   : cell.starts_with("undecided") ? Colour::yellow
                                                   : Colour::none;
        }));
    return 0;
}

} // namespace

CommandSpec list_command()
{
    return {.name = "list", .summary = "list past and live runs", .example = "list", .run = list};
}

} // namespace git_sandbox
