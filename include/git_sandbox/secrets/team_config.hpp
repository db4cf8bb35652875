#pragma once

#include "git_sandbox/secrets/rules.hpp"
#include "git_sandbox/secrets/secret.hpp"

#include <set>

namespace git_sandbox {

/// A repository's `.gitleaks.toml` and `.gitleaksignore`. Its rules add to the built-in ones.
class TeamConfig {
public:
    /// Reads a file by its path from the top of the tree. Nothing where there is none.
    using FileReader = std::function<std::optional<std::string>(const std::string&)>;

    static TeamConfig read(const FileReader& read_file);

    /// The built-in rules, with the team's added or in their place.
    RuleSet rules() const;

    bool has_rules() const { return !rules_.empty(); }

    /// All of the text, which is what the user trusts. Empty where there are no such files.
    const std::string& text() const { return sources_; }

    /// Changes whenever the rules do.
    std::string rules_key() const;

    /// Allowed by its value, its fingerprint or a `gitleaks:allow` comment.
    bool allows(const Secret& finding) const { return allows(finding, false); }

    /// The same, or by where it is.
    bool allows_or_skips(const Secret& finding) const { return allows(finding, true); }

private:
    struct Allowlist {
        Strings rules;
        std::vector<Pattern> paths;
        std::vector<Pattern> regexes;
        Strings stopwords;
        Strings commits;
        std::string regex_target;
        bool needs_all = false;
    };

    void add_file(const std::string& path, const FileReader& read_file, int depth);
    bool allows(const Secret& finding, bool by_place) const;

    std::vector<Rule> rules_;
    Strings path_expressions_;
    std::vector<Allowlist> allowlists_;
    Strings disabled_;
    std::set<std::string, std::less<>> fingerprints_;
    std::string sources_;
};

} // namespace git_sandbox
