#pragma once

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/pattern.hpp"

#include <functional>

namespace git_sandbox {

struct Rule {
    /// What must follow a keyword before the expression is worth trying.
    enum class Trigger : unsigned char { token, assignment, url, anywhere };

    /// Another rule that must match nearby, as in gitleaks' `[[rules.required]]`.
    struct Required {
        std::string id;
        std::size_t within_lines;
        std::size_t within_columns;
    };

    std::string id;
    /// gitleaks' other ids for the same secrets.
    Strings aliases;
    std::string description;
    Strings keywords;
    Trigger trigger = Trigger::anywhere;
    std::optional<Pattern> regex;
    std::optional<Pattern> path;
    /// The expression is tried only in what these match, one inside the other.
    std::vector<Pattern> within;
    /// 0 takes the first group that took part.
    std::size_t secret_group = 0;
    double min_entropy = 0;
    std::string value_test;
    std::string checksum;
    bool is_guess = false;
    /// Its path names a file that exists to hold credentials.
    bool is_credential_file = false;
    /// It is tried in all such files, and its findings are doubts.
    bool is_doubt = false;
    std::vector<Required> required;
    /// False for a rule that is only there to be required.
    bool is_reported = true;

    bool is_named(const std::string& name) const { return name == id || has(aliases, name); }
};

struct RuleSet {
    std::vector<Rule> rules;
    Strings placeholders;
    Strings stop_words;
    Strings well_known_passwords;
    Pattern no_guess_paths{"$^"};
    Pattern packed_dependencies{"$^"};
    Pattern test_paths{"$^"};
    Strings test_rules;
    Strings test_prefixes;
    /// Each rule's path expression, so that one match can rule them all out.
    Strings path_expressions;

    /// Each rule is a known value. Nothing of such rules is written to a cache.
    bool holds_secrets = false;

    static RuleSet built_in();
};

} // namespace git_sandbox
