#include "git_sandbox/secrets/matcher.hpp"
#include "git_sandbox/secrets/team_config.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

using Files = std::map<std::string, std::string>;

const std::string random_text = "x9Kq2LmZ7vRt4YbN8cWd";
const std::string token = "glpat-" + random_text;
const std::string with_defaults = "[extend]\nuseDefault = true\n";

TeamConfig team_of(const Files& files)
{
    return TeamConfig::read(
        [&](const std::string& path) { return files.contains(path) ? std::optional(files.at(path)) : std::nullopt; });
}

/// Each finding's fingerprint.
Strings found(const Files& files, const std::string& text, const std::string& path = "a.txt")
{
    const auto team = team_of(files);
    Strings fingerprints;
    for (const auto& finding : Matcher(team.rules()).scan_bytes(path, text))
        if (!team.allows_or_skips(finding))
            fingerprints.push_back(finding.fingerprint());
    return fingerprints;
}

Files config(const std::string& text)
{
    return {{".gitleaks.toml", text}};
}

} // namespace

TEST_CASE("a fingerprint that gitleaks wrote ignores our finding, and one for another place does not")
{
    const auto key = fmt::format("-----BEGIN {0}-----\n{1}{1}{1}\n-----END {0}-----\n", "PRIVATE KEY", random_text);
    const auto [path, text, theirs] = GENERATE_COPY(table<std::string, std::string, std::string>({
        {"key.pem", key, "key.pem:private-key:1"},
        {"certs/key.pem", key, "certs\\key.pem:private-key:1"},
        {"a.p12", "bytes", "a.p12:pkcs12-file:0"},
        {"a.py", "api_key = 'gsk_" + random_text + random_text + "4Fh7Jk2Mn5Pq'", "a.py:generic-api-key:1"},
        {"a.py", "sk-" + random_text + "T3Blbk" + "FJ" + random_text, "a.py:openai-api-key:1"},
        {"a.sh", "curl https://a.test \\\n  -u me:" + random_text, "a.sh:curl-auth-user:1"},
        {"a.yml", "kind: Secret\ndata:\n  pin: aHVudGVyMjI=\n", "a.yml:kubernetes-secret-yaml:1"},
    }));
    CAPTURE(theirs);
    CHECK(found({{".gitleaksignore", theirs}}, text, path).empty());
    CHECK(found({{".gitleaksignore", theirs + "9"}}, text, path).size() == 1);
    CHECK(found({{".gitleaksignore", "other/" + theirs}}, text, path).size() == 1);
}

TEST_CASE("a private key is reported at its first line, and a released fingerprint still ignores it")
{
    const auto key = fmt::format("-----BEGIN {0}-----\n{1}{1}{1}\n-----END {0}-----\n", "PRIVATE KEY", random_text);
    CHECK(found({}, key) == Strings{"a.txt:private-key:1"});
    CHECK(found({{".gitleaksignore", "a.txt:private-key:2"}}, key).empty());
}

TEST_CASE("a rule with a default's id is merged with it")
{
    const std::string rule = "[[rules]]\nid = 'gitlab-pat'\n";
    const Strings hit{"a.txt:gitlab-pat:1"};
    CHECK(found(config(with_defaults + rule + "path = 'txt$'"), token) == hit);
    CHECK(found(config(with_defaults + rule + "path = 'txt$'"), token, "a.md").empty());
    CHECK(found(config(with_defaults + rule + "path = 'txt$'"), "no secret").empty());
    CHECK(found(config(with_defaults + "[[rules]]\nid = 'jwt-base64'\npath = 'txt$'"), "no secret").empty());
    CHECK(found(config(with_defaults + rule + "entropy = 3.5"), token) == hit);
    CHECK(found(config(with_defaults + rule + "entropy = 5"), token).empty());
    CHECK(found(config(with_defaults + rule + "regex = '(?:glpat|own)-\\d+'\nkeywords = ['own']"), "glpat-1") == hit);
    CHECK(found(config(with_defaults + rule + "regex = '(?:glpat|own)-\\d+'\nkeywords = ['own']"), "own-1") == hit);
}

TEST_CASE("an extending file changes a rule, and disabledRules spares a rule of the same file")
{
    const std::string base = "[[rules]]\nid = 'acme'\nregex = 'acme-\\d+'\n";
    const auto extending = [&](const std::string& more) {
        return Files{{"base.toml", base}, {".gitleaks.toml", "[extend]\npath = 'base.toml'\n" + more}};
    };
    CHECK(found(extending("[[rules]]\nid = 'acme'\npath = 'txt$'"), "acme-1").size() == 1);
    CHECK(found(extending("[[rules]]\nid = 'acme'\npath = 'md$'"), "acme-1").empty());
    CHECK(found(extending("disabledRules = ['acme']"), "acme-1").empty());
    CHECK(found(config(with_defaults + "disabledRules = ['jwt']\n[[rules]]\nid = 'jwt'\nregex = 'own-1'"), "own-1")
              .size() == 1);
    const auto airtable = "pat" + random_text.substr(0, 14) + "." + replace_all("ssss", "s", "9f3a61c07be24d58");
    CHECK(found({}, airtable).size() == 1);
    CHECK(found(config(with_defaults + "disabledRules = ['airtable-personnal-access-token']"), airtable).empty());
}

TEST_CASE("a rule that requires another matches only beside it, and skipReport hides the other")
{
    const auto rules = [](const std::string& nearness) {
        return config("[[rules]]\nid = 'pin'\nregex = 'pin \\d+'\n[[rules.required]]\nid = 'card'\n" + nearness +
                      "\n[[rules]]\nid = 'card'\nregex = 'card \\d+'\nkeywords = ['absent']\nskipReport = true");
    };
    CHECK(found(rules(""), "pin 1").empty());
    CHECK(found(rules(""), "card 2").empty());
    CHECK(found(rules(""), "card 2\n\n\npin 1") == Strings{"a.txt:pin:4"});
    CHECK(found(rules("withinLines = 3"), "card 2\n\n\npin 1").size() == 1);
    CHECK(found(rules("withinLines = 2"), "card 2\n\n\npin 1").empty());
    CHECK(found(rules("withinColumns = 7"), "card 2 pin 1").size() == 1);
    CHECK(found(rules("withinColumns = 6"), "card 2 pin 1").empty());
}

TEST_CASE("an allowlist's condition is read as gitleaks reads it")
{
    const auto with = [](const std::string& condition) {
        return config("[[allowlists]]\npaths = ['txt$']\nstopwords = ['absent']\ncondition = '" + condition + "'");
    };
    for (const auto* both : {"AND", "and", "&&"})
        CHECK(found(with(both), token).size() == 1);
    for (const auto* either : {"OR", "||", ""})
        CHECK(found(with(either), token).empty());
    CHECK(contains(refusal_of([&] { team_of(with("XOR")); }), "condition is `XOR`"));
}

TEST_CASE("keys and rule ids that have no effect are named")
{
    CHECK(team_of(config(with_defaults + "disabledRules = ['jwt-base64', 'lob-api-key']")).unsupported().empty());
    CHECK(team_of(config(with_defaults +
                         "url = 'x'\ndisabledRules = ['nothing']\n[[rules]]\nid = 'a'\nregex = 'a'\nfilter = 'b'"))
              .unsupported() == Strings{"extend.url", "rules.filter", "the rule nothing"});
}
