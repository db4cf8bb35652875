#include "../reports.hpp"
#include "../review_text.hpp"
#include "commands.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/review/earlier_work.hpp"
#include "git_sandbox/secrets/mask.hpp"

#include <fmt/ranges.h>
#include <sys/ioctl.h>

#include <numeric>

namespace git_sandbox {

namespace {

/// The first prompt or the command, on one line, and with any secret masked.
std::string task_of(const Run& run, const Scanner& scanner)
{
    if (run.record.is_decision())
        return run.record.also.empty()
                   ? fmt::format("of run {}", run.record.run)
                   : fmt::format("of runs {}, {}", fmt::join(run.record.also, ", "), run.record.run);
    const auto prompt = run.conversation().prompt;
    const auto text = prompt.empty() ? join(run.setup().arguments, " ") : prompt;
    return text.empty() ? "" : on_one_line(scanner.masked_start(text, 1000));
}

std::string cut_to(const std::string& text, std::size_t width)
{
    std::size_t end = 0;
    for (std::size_t count = 1; count < width && end < text.size(); ++count)
        end += std::max<std::size_t>(first_code_point(std::string_view(text).substr(end)).first, 1);
    return end + 1 >= text.size() ? text : text.substr(0, end) + "…";
}

void print_table(Invocation& call, const std::vector<Strings>& rows)
{
    std::vector<std::size_t> widths(rows.front().size() - 1);
    for (const auto& row : rows)
        for (std::size_t i = 0; i < widths.size(); ++i)
            widths[i] = std::max(widths[i], row[i].size() + 2);
    winsize size{};
    const std::size_t columns = ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 160;
    const auto used = std::accumulate(widths.begin(), widths.end(), std::size_t{0});
    Page page(STDOUT_FILENO);
    for (const auto& row : rows) {
        const auto colour_of = [&](std::size_t column) {
            return &row == rows.data()                              ? Colour::bold
                   : column == 2 && row[2].starts_with("live")      ? Colour::green
                   : column == 2 && row[2].starts_with("undecided") ? Colour::yellow
                                                                    : Colour::none;
        };
        for (std::size_t i = 0; i < widths.size(); ++i)
            page.add(fmt::format("{:<{}}", row[i], widths[i]), colour_of(i));
        page.line(cut_to(row.back(), std::max(columns, used + 12) - used), colour_of(widths.size()));
    }
    call.terminal.print(page);
}

int list(Invocation& call)
{
    LaterCommits commits(call.repository(), call.journal());
    // Of the built-in rules alone, so that no file of the repository's can keep the list from being shown.
    const Scanner scanner({}, Scanner::Trust::withheld, {}, UINT32_MAX);
    auto json = Json::array();
    std::vector<Strings> rows{{"RUN", "AGENT", "STATE", "FILES", "BRANCH", "TOOK", "STARTED", "TASK"}};
    for (const auto& listed : call.journal().all()) {
        Run run(call.repository().sandbox_folder(), listed);
        commits.update_state(run);
        const auto& record = run.record;
        const auto task = task_of(run, scanner);
        json.push_back(record_json(record));
        json.back()["task"] = task;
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
    if (json.empty())
        call.terminal.say("No runs yet. Start one with `git sandbox claude`.");
    else
        print_table(call, rows);
    return 0;
}

} // namespace

CommandSpec list_command()
{
    return {.name = "list", .summary = "list past and live runs", .run = list};
}

} // namespace git_sandbox
