#include "git_sandbox/secrets/team_config.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/config/embedded.hpp"

namespace git_sandbox {

namespace {

/// gitleaks reads keys in any case.
Json with_lowercase_keys(const Json& value)
{
    if (!value.is_structured())
        return value;
    auto result = value.is_array() ? Json::array() : Json::object();
    for (const auto& [key, inner] : value.items()) {
        if (value.is_array())
            result.push_back(with_lowercase_keys(inner));
        else
            result[lowercase(key)] = with_lowercase_keys(inner);
    }
    return result;
}

Pattern checked_pattern(const std::string& expression)
{
    Pattern pattern(expression);
    pattern.check();
    return pattern;
}

std::vector<Pattern> patterns_of(const Json& list)
{
    std::vector<Pattern> patterns;
    for (const auto& expression : strings_of(list))
        patterns.push_back(checked_pattern(expression));
    return patterns;
}

Rule rule_from(const Json& table)
{
    Rule rule{.id = text_of(table, "id"),
              .description = text_of(table, "description"),
              .keywords = strings_of(member(table, "keywords")),
              .secret_group = table.value("secretgroup", 0U),
              .min_entropy = table.value("entropy", 0.0)};
    if (table.contains("regex"))
        rule.regex = checked_pattern(text_of(table, "regex"));
    if (table.contains("path"))
        rule.path = checked_pattern(text_of(table, "path"));
    if (!rule.regex || has(rule.keywords, ""))
        rule.keywords.clear();
    if (rule.description.empty())
        rule.description = rule.id;
    return rule;
}

} // namespace

void TeamConfig::add_file(const std::string& path, const FileReader& read_file, int depth)
{
    const auto bytes = read_file(path);
    if (!bytes && depth > 0)
        throw Error(fmt::format("it extends {}, which is not a file of this tree", path));
    if (!bytes)
        return;
    sources_ += *bytes;
    const auto config = with_lowercase_keys(parse_toml(decode_text(*bytes)));
    const auto add_allowlists = [&](const Json& owner, const Strings& rules) {
        auto tables = owner.value("allowlists", Json::array());
        for (const auto& table :
             member(owner, "allowlist").is_object() ? Json::array({owner["allowlist"]}) : member(owner, "allowlist"))
            tables.push_back(table);
        for (const auto& table : tables)
            allowlists_.push_back({rules.empty() ? strings_of(member(table, "targetrules")) : rules,
                                   patterns_of(member(table, "paths")), patterns_of(member(table, "regexes")),
                                   strings_of(member(table, "stopwords")), strings_of(member(table, "commits")),
                                   lowercase(text_of(table, "regextarget")),
                                   lowercase(text_of(table, "condition")) == "and"});
    };
    add_allowlists(config, {});
    for (const auto& table : member(config, "rules")) {
        auto rule = rule_from(table);
        add_allowlists(table, {rule.id});
        if (rule.path)
            path_expressions_.push_back(text_of(table, "path"));
        // One with neither only adds allowlists to a rule that exists.
        if ((rule.regex || rule.path) && std::ranges::find(rules_, rule.id, &Rule::id) == rules_.end())
            rules_.push_back(std::move(rule));
    }
    const auto& extend = member(config, "extend");
    append(disabled_, strings_of(member(extend, "disabledrules")));
    // gitleaks follows two levels.
    if (const auto base = text_of(extend, "path"); !base.empty() && depth < 2)
        add_file(fs::path(base).lexically_normal().string(), read_file, depth + 1);
}

TeamConfig TeamConfig::read(const FileReader& read_file)
{
    TeamConfig config;
    try {
        config.add_file(".gitleaks.toml", read_file, 0);
    } catch (const std::exception& failure) {
        throw Error(fmt::format(".gitleaks.toml: {}", failure.what()),
                    "fix the file; without its rules the scan would miss what they find");
    }
    const auto ignored = decode_text(read_file(".gitleaksignore").value_or(""));
    config.sources_ += ignored;
    for (const auto line : lines(ignored))
        config.fingerprints_.emplace(trim(line));
    return config;
}

RuleSet TeamConfig::rules() const
{
    auto set = RuleSet::built_in();
    std::erase_if(set.rules,
                  [&](const Rule& rule) { return std::ranges::find(rules_, rule.id, &Rule::id) != rules_.end(); });
    append(set.rules, rules_);
    append(set.path_expressions, path_expressions_);
    return set;
}

std::string TeamConfig::rules_key() const
{
    // Raise this with any change to the matcher that can turn a clean file into a finding.
    constexpr int matcher_version = 1;
    return short_hash(fmt::format("{}{}{}", matcher_version, embedded("config/secret-rules.toml"), sources_));
}

bool TeamConfig::allows(const Secret& finding, bool by_place) const
{
    if (contains(finding.line_text, "gitleaks:allow") || fingerprints_.contains(finding.fingerprint()) ||
        fingerprints_.contains(fmt::format("{}:{}:{}", finding.path, finding.rule, finding.line)) ||
        (by_place && has(disabled_, finding.rule)))
        return true;
    return std::ranges::any_of(allowlists_, [&](const Allowlist& list) {
        if (!list.rules.empty() && !has(list.rules, finding.rule))
            return false;
        const auto& target = list.regex_target == "line"    ? finding.line_text
                             : list.regex_target == "match" ? finding.match
                                                            : finding.secret;
        std::vector<bool> results;
        const auto test = [&](const auto& items, auto passes) {
            if (!items.empty())
                results.push_back(std::ranges::any_of(items, passes));
        };
        test(list.paths, [&](const Pattern& pattern) { return by_place && pattern.found_in(finding.path); });
        test(list.regexes, [&](const Pattern& pattern) { return pattern.found_in(target); });
        test(list.stopwords,
             [&](const std::string& word) { return contains(lowercase(finding.secret), lowercase(word)); });
        test(list.commits, [&](const std::string& commit) { return commit == finding.commit; });
        return has(results, true) && !(list.needs_all && has(results, false));
    });
}

} // namespace git_sandbox
