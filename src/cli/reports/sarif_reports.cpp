#include "git_sandbox/base/encoding.hpp"
#include "reports.hpp"
#include "review_text.hpp"
#include "sentences.hpp"

namespace git_sandbox {

namespace {

/// SARIF 2.1.0.
class SarifLog {
public:
    void add(const std::string& rule, bool is_serious, const std::string& message, const std::string& path,
             unsigned line = 1)
    {
        std::string uri;
        for (const char letter : path)
            uri += std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("/._-~", {&letter, 1})
                       ? std::string(1, letter)
                       : "%" + to_hex({&letter, 1});
        rules_.insert(rule);
        const Json place{{"artifactLocation", {{"uri", uri}}}, {"region", {{"startLine", line}}}};
        results_.push_back({{"ruleId", rule},
                            {"level", is_serious ? "error" : "warning"},
                            {"message", {{"text", message}}},
                            {"locations", Json::array({{{"physicalLocation", place}}})}});
    }

    Json json(const Strings& not_checked) const
    {
        auto notices = Json::array();
        for (const auto& gap : not_checked)
            notices.push_back({{"level", "warning"}, {"message", {{"text", "Not checked: " + gap}}}});
        const Json invocation{{"executionSuccessful", true}, {"toolExecutionNotifications", notices}};
        auto rules = Json::array();
        for (const auto& rule : rules_)
            rules.push_back({{"id", rule}});
        const Json driver{{"name", "git-sandbox"}, {"version", GIT_SANDBOX_VERSION}, {"rules", rules}};
        return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                {"version", "2.1.0"},
                {"runs", Json::array({{{"tool", {{"driver", driver}}},
                                       {"invocations", Json::array({invocation})},
                                       {"results", results_}}})}};
    }

private:
    std::set<std::string> rules_;
    Json results_ = Json::array();
};

} // namespace

Json findings_sarif(const std::vector<Secret>& findings, const Strings& skipped)
{
    SarifLog log;
    for (const auto& finding : findings)
        log.add(finding.rule, !finding.is_guess, "Secret: " + finding.description, finding.path, finding.line);
    return log.json(skipped);
}

Json audit_sarif(const AuditReport& report)
{
    SarifLog log;
    for (const auto& change : report.dependencies)
        for (const auto& flag : change.flags)
            log.add(flag.code, flag.is_serious, describe_change(change) + ": " + flag.text, change.manifest);
    for (const auto& risk : report.risks)
        log.add(risk.family(), risk.is_serious, risk.path + " " + describe(risk), risk.path);
    return log.json(report.not_checked);
}

} // namespace git_sandbox
