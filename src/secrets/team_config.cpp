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
              .min_entropy = table.value("entropy", 0.0),
              .is_reported = !table.value("skipreport", false)};
    if (const auto expression = text_of(table, "regex"); !expression.empty())
        rule.regex = checked_pattern(expression);
    if (const auto expression = text_of(table, "path"); !expression.empty())
        rule.path = checked_pattern(expression);
    for (const auto& other : member(table, "required"))
        rule.required.push_back(
            {text_of(other, "id"), other.value("withinlines", SIZE_MAX), other.value("withincolumns", SIZE_MAX)});
    return rule;
}

/// As gitleaks extends a rule: what the extending one sets takes the base's place, and its keywords are added.
Json extended(Json base, const Json& rule)
{
    for (const auto* key : {"description", "entropy", "secretgroup", "regex", "path"})
        if (const auto& value = member(rule, key); !has(Json::array({nullptr, "", 0}), value))
            base[key] = value;
    for (const auto& keyword : member(rule, "keywords"))
        base["keywords"].push_back(keyword);
    return base;
}

/// The same for a built-in rule. One that gets an expression is the team's from then on, with no test of ours.
Rule extended(Rule base, const Rule& rule)
{
    if (rule.regex) {
        base = {.id = rule.id,
                .keywords = base.keywords,
                .regex = rule.regex,
                .path = base.path,
                .secret_group = rule.secret_group};
        append(base.keywords, rule.keywords);
    }
    if (rule.path)
        base.path = rule.path;
    if (!rule.description.empty())
        base.description = rule.description;
    base.min_entropy = rule.min_entropy;
    return base;
}

bool needs_all(const std::string& condition)
{
    if (!has(Strings{"", "or", "||", "and", "&&"}, lowercase(condition)))
        throw Error(fmt::format("an allowlist's condition is `{}`, and not AND or OR", condition));
    return lowercase(condition) == "and" || condition == "&&";
}

} // namespace

void TeamConfig::check_keys(const Json& table, std::string_view place, std::string_view known)
{
    for (const auto& item : table.items())
        if (!has(split(known, " "), item.key()))
            unknown_keys_.push_back(fmt::format("{}{}", place, item.key()));
}

void TeamConfig::add_allowlists(const Json& owner, const Strings& rules)
{
    auto tables = owner.value("allowlists", Json::array());
    for (const auto& table :
         member(owner, "allowlist").is_object() ? Json::array({owner["allowlist"]}) : member(owner, "allowlist"))
        tables.push_back(table);
    for (const auto& table : tables) {
        check_keys(table, "allowlists.",
                   "description condition commits paths regextarget regexes stopwords targetrules");
        const auto target = lowercase(text_of(table, "regextarget"));
        if (!has(Strings{"", "secret", "match", "line"}, target))
            throw Error(fmt::format("an allowlist's regexTarget is `{}`, and not secret, match or line", target));
        allowlists_.push_back({rules.empty() ? strings_of(member(table, "targetrules")) : rules,
                               patterns_of(member(table, "paths")), patterns_of(member(table, "regexes")),
                               strings_of(member(table, "stopwords")), strings_of(member(table, "commits")), target,
                               needs_all(text_of(table, "condition"))});
    }
}

Json TeamConfig::add_file(const std::string& path, const FileReader& read_file, int depth)
{
    const auto bytes = read_file(path);
    if (!bytes && depth > 0)
        throw Error(fmt::format("it extends {}, which is not a file of this tree", path));
    auto rules = Json::object();
    if (!bytes)
        return rules;
    sources_ += *bytes;
    const auto config = with_lowercase_keys(parse_toml(decode_text(*bytes)));
    const auto& extend = member(config, "extend");
    check_keys(config, "", "title description minversion extend rules allowlist allowlists");
    check_keys(extend, "extend.", "path usedefault disabledrules");
    // gitleaks follows two levels.
    if (const auto base = text_of(extend, "path"); !base.empty() && depth < 2)
        rules = add_file(fs::path(base).lexically_normal().string(), read_file, depth + 1);
    uses_default_ |= member(extend, "usedefault") == true;
    for (const auto& id : strings_of(member(extend, "disabledrules"))) {
        rules.erase(id);
        disabled_.push_back(id);
    }
    const auto inherited = rules;
    add_allowlists(config, {});
    for (const auto& table : member(config, "rules")) {
        check_keys(
            table, "rules.",
            "id description path regex secretgroup entropy keywords tags allowlist allowlists required skipreport");
        const auto id = text_of(table, "id");
        if (id.empty())
            throw Error("a rule has no id");
        add_allowlists(table, {id});
        rules[id] = inherited.contains(id) ? extended(inherited[id], table) : table;
        if ((table.contains("regex") || table.contains("path")) && std::erase(disabled_, id) > 0)
            redefined_.push_back(id);
    }
    return rules;
}

TeamConfig TeamConfig::read(const FileReader& read_file)
{
    TeamConfig config;
    try {
        for (const auto& table : config.add_file(".gitleaks.toml", read_file, 0)) {
            auto rule = rule_from(table);
            if (rule.path)
                config.path_expressions_.push_back(text_of(table, "path"));
            // Any other only adds allowlists to a rule that exists.
            if (rule.regex || rule.path || rule.min_entropy > 0 || !rule.description.empty())
                config.rules_.push_back(std::move(rule));
        }
    } catch (const std::exception& failure) {
        throw Error(fmt::format(".gitleaks.toml: {}", failure.what()),
                    "fix the file; without its rules the scan would miss what they find");
    }
    const auto ignored = decode_text(read_file(".gitleaksignore").value_or(""));
    config.sources_ += ignored;
    for (const auto line : split(ignored, "\r\n"))
        config.fingerprints_.insert(replace_all(trim(line), "\\", "/"));
    return config;
}

RuleSet TeamConfig::rules() const
{
    auto set = RuleSet::built_in();
    const auto built_in = set.rules;
    Strings required;
    for (const auto& rule : rules_)
        for (const auto& other : rule.required)
            required.push_back(other.id);
    std::erase_if(set.rules,
                  [&](const Rule& rule) { return std::ranges::find(rules_, rule.id, &Rule::id) != rules_.end(); });
    for (const auto& own : rules_) {
        const bool extends = !has(redefined_, own.id) && (uses_default_ || (!own.regex && !own.path)) &&
                             std::ranges::any_of(built_in, [&](const Rule& base) { return base.is_named(own.id); });
        std::vector<Rule> merged;
        for (const auto& base : built_in)
            if (extends && base.is_named(own.id) && (base.id == own.id || own.regex))
                merged.push_back(extended(base, own));
        if (!extends && (own.regex || own.path))
            merged = {own};
        for (auto& rule : merged) {
            // gitleaks looks for a required rule whether its keywords are there or not.
            if (!rule.regex || has(rule.keywords, "") || (has(required, rule.id) && own.regex))
                rule.keywords.clear();
            if (rule.description.empty())
                rule.description = rule.id;
        }
        append(set.rules, merged);
    }
    append(set.path_expressions, path_expressions_);
    return set;
}

Strings TeamConfig::unsupported() const
{
    auto found = unknown_keys_;
    // Without the defaults, what it disables is a rule of the file that it extends.
    auto ids = uses_default_ ? disabled_ : Strings{};
    for (const auto& list : allowlists_)
        append(ids, list.rules);
    const auto known = ids.empty() ? RuleSet{} : rules();
    for (const auto& id : ids)
        if (std::ranges::none_of(known.rules, [&](const Rule& rule) { return rule.is_named(id); }))
            found.push_back("the rule " + id);
    sort_unique(found);
    return found;
}

std::string TeamConfig::rules_key() const
{
    // Raise this with any change to the matcher that can turn a clean file into a finding.
    constexpr int matcher_version = 5;
    return short_hash(fmt::format("{}{}{}", matcher_version, embedded("config/secret-rules.toml"), sources_));
}

bool TeamConfig::ignores(const Secret& finding) const
{
    auto ids = finding.other_rules;
    ids.push_back(finding.rule);
    append(ids, finding.aliases);
    for (const auto& start : {finding.path, finding.commit + ":" + finding.path}) {
        for (const auto& id : ids) {
            const auto stem = fmt::format("{}:{}:", start, id);
            for (auto at = fingerprints_.lower_bound(stem); at != fingerprints_.end() && at->starts_with(stem); ++at)
                if (const auto line = parse_number(at->substr(stem.size()));
                    line && *line >= finding.first_line && *line <= finding.end_line)
                    return true;
        }
    }
    return false;
}

bool TeamConfig::allows(const Secret& finding, bool by_place) const
{
    const auto is_among = [&](const Strings& ids) {
        return has(ids, finding.rule) || std::ranges::find_first_of(ids, finding.aliases) != ids.end();
    };
    if (contains(finding.line_text, "gitleaks:allow") || ignores(finding) || (by_place && is_among(disabled_)))
        return true;
    return std::ranges::any_of(allowlists_, [&](const Allowlist& list) {
        if (!list.rules.empty() && !is_among(list.rules))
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
        test(list.commits,
             [&](const std::string& commit) { return !commit.empty() && lowercase(trim(commit)) == finding.commit; });
        return has(results, true) && !(list.needs_all && has(results, false));
    });
}

} // namespace git_sandbox
