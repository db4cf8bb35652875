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

Rule rule_from(const std::string& id, const Json& table, const char* keywords, const char* value_test)
{
    return {.id = id,
            .aliases = strings_of(member(table, "aliases")),
            .description = replace_all(id, "-", " "),
            .keywords = strings_of(member(table, keywords)),
            .value_test = table.value("value", value_test),
            .checksum = text_of(table, "checksum"),
            .is_guess = table.value("guess", false) || table.value("doubt", false),
            .is_credential_file = table.value("is_credential_file", false),
            .is_doubt = table.value("doubt", false)};
}

/// The second group is what goes on past the body, in the letters that the body ends with.
std::string token_expression(const Strings& prefixes, const std::string& body)
{
    const auto last_letters = cut(std::string_view(body).substr(body.rfind('[') + 1), "]").first;
    return fmt::format("({}{}([A-Za-z0-9{}]*))", any_literal(prefixes), body, last_letters);
}

} // namespace

RuleSet RuleSet::built_in()
{
    const auto data = parse_toml(embedded("config/secret-rules.toml"));
    RuleSet set{.placeholders = strings_of(data["placeholders"]),
                .stop_words = strings_of(data["stop_words"]),
                .well_known_passwords = strings_of(data["well_known_passwords"]),
                .no_guess_paths = Pattern(text_of(data, "no_guess_paths")),
                .packed_dependencies = Pattern(text_of(data, "packed_dependencies")),
                .test_paths = Pattern(text_of(data, "test_paths")),
                .test_rules = strings_of(data["test_rules"]),
                .test_prefixes = strings_of(data["test_prefixes"])};
    for (const auto& [id, table] : data["tokens"].items()) {
        auto& rule = set.rules.emplace_back(rule_from(id, table, "prefixes", "token"));
        rule.trigger = Rule::Trigger::token;
        rule.regex.emplace(token_expression(rule.keywords, text_of(table, "body")));
    }
    const auto assigning = join(strings_of(data["assigning"]), "|");
    for (const auto& [id, table] : data["assignments"].items()) {
        auto& rule = set.rules.emplace_back(rule_from(id, table, "names", "named"));
        rule.trigger = Rule::Trigger::assignment;
        rule.regex.emplace(fmt::format(R"((?i:{})(?:{})({})(?:["'`\s,;<\\&)}}]|$))", any_literal(rule.keywords),
                                       assigning, text_of(table, "body")));
    }
    for (const auto& [id, table] : data["expressions"].items()) {
        auto& rule = set.rules.emplace_back(rule_from(id, table, "keywords", "token"));
        if (text_of(table, "trigger") == "url")
            rule.trigger = Rule::Trigger::url;
        if (table.contains("regex"))
            rule.regex.emplace(text_of(table, "regex"));
        if (table.contains("path"))
            rule.path.emplace(set.path_expressions.emplace_back(text_of(table, "path")));
        for (const auto& expression : strings_of(member(table, "within")))
            rule.within.emplace_back(expression);
    }
    return set;
}

} // namespace git_sandbox
