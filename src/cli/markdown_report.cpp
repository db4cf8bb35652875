#include "git_sandbox/base/encoding.hpp"
#include "reports.hpp"
#include "review_text.hpp"
#include "sentences.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

/// As a code span, so that no name can become a link, an image, a mention or a new cell.
std::string cell(std::string_view text)
{
    return text.empty()
               ? ""
               : fmt::format("`` {} ``", replace_all(replace_all(replace_all(printable(text), "`", "'"), "\\|", "\\ |"),
                                                     "|", "\\|"));
}

} // namespace

std::string audit_markdown(const AuditReport& report)
{
    std::string text = "## git-sandbox audit\n\n";
    if (!report.has_findings())
        text +=
            report.not_checked.empty() ? "Nothing was flagged.\n\n" : "Nothing was flagged in what was checked.\n\n";
    if (!report.risks.empty())
        text += "| | file | why it deserves a look |\n|---|---|---|\n";
    for (const auto& risk : report.risks)
        text += fmt::format("| {} | {} | {} |\n", risk.is_serious ? "**serious**" : "", cell(risk.path),
                            cell(describe(risk)));

    auto changes = report.dependencies;
    const auto unflagged_transitive = std::erase_if(
        changes, [](const DependencyChange& change) { return !change.is_direct && change.flags.empty(); });
    std::ranges::stable_sort(changes, std::greater{}, &DependencyChange::is_serious);
    if (!changes.empty())
        text += "\n| | dependency | in | findings |\n|---|---|---|---|\n";
    for (const auto& change : changes)
        text += fmt::format("| {} | {} | {} | {} |\n", change.is_serious() ? "**serious**" : "",
                            cell(describe_change(change)), cell(change.manifest), cell(describe_flags(change)));
    if (unflagged_transitive > 0)
        text += fmt::format("\n{} with nothing flagged.\n", counted(unflagged_transitive, "transitive change"));
    for (const auto& gap : report.not_checked)
        text += fmt::format("\nNot checked: {}\n", cell(gap));
    return text;
}

} // namespace git_sandbox
