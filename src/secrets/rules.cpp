#include "git_sandbox/secrets/rules.hpp"

#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/config/embedded.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

std::string any_literal(const Strings& words)
{
    Strings escaped;
    for (const auto& word : words)
        escaped.push_back(fmt::format("\\Q{}\\E", word));
    return fmt::format("(?:{})", join(escaped, "|"));
}

Rule named(const std::string& id)
{
    return {.id = id, .description = replace_all(id, "-", " "), .value_test = "token"};
}

} // namespace

RuleSet RuleSet::built_in()
{
    const auto data = parse_toml(embedded("config/secret-rules.toml"));
    RuleSet set{.placeholders = strings_of(data["placeholders"]),
                .well_known_passwords = strings_of(data["well_known_passwords"]),
                .no_guess_paths = Pattern(text_of(data, "no_guess_paths")),
                .test_paths = Pattern(text_of(data, "test_paths")),
                .test_rules = strings_of(data["test_rules"]),
                .test_prefixes = strings_of(data["test_prefixes"])};
    for (const auto& [id, table] : data["tokens"].items()) {
        auto& rule = set.rules.emplace_back(named(id));
        rule.keywords = strings_of(table["prefixes"]);
        rule.trigger = Rule::Trigger::token;
        rule.regex.emplace(fmt::format("({}{})(?:[^A-Za-z0-9]|$)", any_literal(rule.keywords), text_of(table, "body")));
        rule.checksum = text_of(table, "checksum");
    }
    for (const auto& [id, table] : data["assignments"].items()) {
        auto& rule = set.rules.emplace_back(named(id));
        rule.keywords = strings_of(table["names"]);
        rule.trigger = Rule::Trigger::assignment;
        rule.regex.emplace(fmt::format(
            R"((?i:{})[\w.-]{{0,30}}["'\]]{{0,2}}[ \t]{{0,20}}(?:=>|:=|[:=])[ \t]{{0,20}}["'`]?({})(?:["'`\s,;<\\&)}}]|$))",
            any_literal(rule.keywords), text_of(table, "body")));
        rule.value_test = "named";
    }
    for (const auto& [id, table] : data["expressions"].items()) {
        auto& rule = set.rules.emplace_back(named(id));
        rule.keywords = strings_of(member(table, "keywords"));
        if (table.contains("trigger"))
            rule.trigger = table["trigger"] == "url" ? Rule::Trigger::url : Rule::Trigger::assignment;
        if (table.contains("regex"))
            rule.regex.emplace(text_of(table, "regex"));
        if (table.contains("path"))
            rule.path.emplace(set.path_expressions.emplace_back(text_of(table, "path")));
        rule.value_test = table.value("value", rule.value_test);
        rule.is_guess = table.value("guess", false);
    }
    return set;
}

} // namespace git_sandbox
