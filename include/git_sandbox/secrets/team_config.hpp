#pragma once

#include "git_sandbox/base/json.hpp"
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

    /// The keys and rule ids in it that have no effect here.
    Strings unsupported() const;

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

    /// Returns its rules by id, with those of the files that it extends merged in.
    Json add_file(const std::string& path, const FileReader& read_file, int depth);
    void add_allowlists(const Json& owner, const Strings& rules);
    void check_keys(const Json& table, std::string_view place, std::string_view known);
    bool ignores(const Secret& finding) const;
    bool allows(const Secret& finding, bool by_place) const;

    std::vector<Rule> rules_;
    Strings path_expressions_;
    std::vector<Allowlist> allowlists_;
    bool uses_default_ = false;
    /// Built-in rules that it disables; and those that it disables only to define them anew.
    Strings disabled_;
    Strings redefined_;
    Strings unknown_keys_;
    std::set<std::string, std::less<>> fingerprints_;
    std::string sources_;
};

} // namespace git_sandbox
