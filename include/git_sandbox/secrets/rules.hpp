#pragma once

#include "git_sandbox/base/pattern.hpp"

#include <functional>

namespace git_sandbox {

struct Rule {
    /// What must follow a keyword before the expression is worth trying.
    enum class Trigger : unsigned char { token, assignment, url, anywhere };

    std::string id;
    std::string description;
    Strings keywords;
    Trigger trigger = Trigger::anywhere;
    std::optional<Pattern> regex;
    std::optional<Pattern> path;
    /// 0 takes the first group that took part.
    std::size_t secret_group = 0;
    double min_entropy = 0;
    std::string value_test;
    std::string checksum;
    bool is_guess = false;
};

struct RuleSet {
    std::vector<Rule> rules;
    Strings placeholders;
    Strings well_known_passwords;
    Pattern no_guess_paths{"$^"};
    Pattern test_paths{"$^"};
    Strings test_rules;
    Strings test_prefixes;
    /// Each rule's path expression, so that one match can rule them all out.
    Strings path_expressions;

    static RuleSet built_in();
};

} // namespace git_sandbox
