#include "git_sandbox/review/scan.hpp"

#include "commands.hpp"
#include "git_sandbox/base/collections.hpp"
#include "reports/reports.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

ScanResult find_secrets(Invocation& call, const ScanRequest& request)
{
    call.terminal.working_on("scanning for secrets");
    if (call.arguments.has("--staged"))
        return scan_staged(call.repository(), call.inputs(), request);
    if (call.arguments.has("--history"))
        return scan_history(call.repository(), call.inputs(), request);
    const auto is_in_tree = [&](const std::string& path) {
        return relative_within(fs::weakly_canonical(fs::absolute(path)), call.repository().root()).has_value();
    };
    if (call.is_in_repository() && std::ranges::all_of(request.paths, is_in_tree))
        return scan_work_tree(call.repository(), call.journal(), call.inputs(), request);
    auto result = scan_plain(call.settings_without_repository(), request);
    // The repository's runs may mount that folder.
    if (request.accept && call.is_in_repository())
        for (const auto& finding : result.findings)
            call.inputs().scanner().accept(finding.content_key());
    return result;
}

int scan(Invocation& call)
{
    const auto format = call.arguments.format({"json", "sarif"});
    if (call.arguments.has("--staged") && call.arguments.has("--history"))
        throw Error("choose one of --staged and --history");
    ScanRequest request{call.arguments.words, !call.arguments.has("--no-cache"), call.arguments.has("--accept")};
    append(request.paths, call.arguments.after_dashes);
    const auto [findings, skipped, unsupported] = find_secrets(call, request);

    if (format == "text") {
        Page page(STDOUT_FILENO);
        for (const auto& finding : findings)
            page.add(fmt::format("{}{}:{}  ", finding.commit.empty() ? "" : finding.commit.substr(0, 7) + " ",
                                 finding.path, finding.line))
                .add(finding.rule, finding.is_guess ? Colour::yellow : Colour::red)
                .add(finding.member.empty() ? "" : " in " + finding.member)
                .line(finding.is_guess ? " (a guess)" : "");
        call.terminal.print(page);
    } else {
        call.terminal.print_raw(
            format_json(format == "json" ? findings_json(findings) : findings_sarif(findings, skipped)));
    }
    if (!unsupported.empty())
        call.terminal.warn("not supported in .gitleaks.toml: " + join_some(unsupported, 8), "");
    for (const auto& file : skipped)
        call.terminal.warn("not scanned: " + file, "");
    if (request.accept)
        call.terminal.say(
            fmt::format("Accepted {}.{}", counted(findings.size(), "finding"),
                        request.paths.empty() ? " To accept those of an untracked or ignored file, name it." : ""));
    else if (!findings.empty())
        call.terminal.say(counted(findings.size(), "finding") +
                          ". Accept harmless ones with `git sandbox scan --accept PATH…`.");
    else if (skipped.empty())
        call.terminal.say("No secrets found.");
    return !findings.empty() && !request.accept ? 1 : skipped.empty() ? 0 : 2;
}

} // namespace

CommandSpec scan_command()
{
    return {.name = "scan",
            .usage = "[PATH…] [--staged] [--history [-- REVISION…]] [--accept] [--no-cache]",
            .summary = "look for secrets, also outside a repository",
            .example = "scan --history",
            .options = {{"--staged", "", "what the next commit would add"},
                        {"--history", "", "what each commit added"},
                        {"--accept", "", "remember the findings as harmless, by content"},
                        {"--no-cache", "", "read every file again"}},
            .most_words = SIZE_MAX,
            .run = scan,
            .failure_status = 2,
            .formats = {"json", "sarif"}};
}

} // namespace git_sandbox
