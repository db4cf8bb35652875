#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/review/check_secrets.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

/// Put together here, so that the repository holds nothing shaped like a key.
const std::string token = std::string("glpat-") + "x9Kq2LmZ7vRt4YbN8cWd";

Masks masks_of(TestRepo& repo)
{
    const auto inputs = RunInputs::from_tree(repo.repository, {});
    auto listing = survey_work_tree(repo.repository, repo.journal, inputs, nullptr, repo.nobody);
    return check_secrets(repo.repository, inputs, listing, {}, repo.nobody).masks;
}

void trust_gitleaks_files(const TestRepo& repo)
{
    RunInputs::from_tree(repo.repository, {}).scan_config().trust();
}

} // namespace

TEST_CASE("a secret is found however the file is saved")
{
    const TestRepo repo;
    const auto inputs = RunInputs::from_tree(repo.repository, {});
    const auto text = "# notes\ntoken: " + token + "\n";
    for (const auto& saved : {text, replace_all(text, "\n", "\r\n"), "\xef\xbb\xbf" + text,
                              "\xff\xfe" + convert_encoding(text, "UTF-8", "UTF-16LE")}) {
        const auto found = inputs.scanner().scan_bytes("notes.txt", saved);
        REQUIRE(found.size() == 1);
        CHECK(found[0].secret == token);
        CHECK(found[0].line == 2);
    }
    CHECK(inputs.scanner().scan_bytes("notes.txt", "token: ${TOKEN}\n").empty());
}

TEST_CASE("a mask hides the secrets and keeps the rest")
{
    TestRepo repo;
    write_file(repo.root() / ".env", "PORT=8080\r\nDB_PASSWORD=hunter2\r\n");
    CHECK(masks_of(repo) == Masks{{".env", "PORT=8080\r\nDB_PASSWORD=maskedm\r\n"}});
}

TEST_CASE("a mask has its value's prefix, length and alphabet, and is no secret itself")
{
    const std::string random = "Zq81vLx0pTe4Rk7WmB2nYc5H";
    const auto [value, mask] = GENERATE_COPY(table<std::string, std::string>({
        {token, "glpat-maskedmaskedmaskedma"},
        {"AKIA" + std::string("Q7ZW3RT5YB2NC6HD"), "AKIAMASKEDMASKEDMASK"},
        {"pk_live_" + random, "pk_live_maskedmaskedmaskedmasked"},
        {"9f3a61c07be24d58a1c0", "deadbeefdeadbeefdead"},
        {"9f3a61c0-7be2-4d58-a1c0-55e17d90b3f2", "deadbeef-dead-dead-dead-deadbeefdead"},
        {"base64:" + random + "x7Q=", "base64:maskedmaskedmaskedmaskedmaA="},
        {"https://" + random + "@errors.test/7", "https://maskedmaskedmaskedmasked@masked.mask/1"},
        {"p4$$-w0rd!", "maskedmask"},
    }));
    TestRepo repo;
    write_file(repo.root() / ".env", "APP_SECRET=" + value);
    CHECK(masks_of(repo) == Masks{{".env", "APP_SECRET=" + mask}});
    write_file(repo.root() / ".env", "APP_SECRET=" + mask);
    CHECK(masks_of(repo).empty());
}

TEST_CASE("small numbers, booleans and a local server's usual password are not masked")
{
    const auto [line, is_masked] = GENERATE(table<std::string, bool>({
        {"SESSION_TTL_TOKEN_SECONDS=3600", false},
        {"JWT_TOKEN_LIFETIME=15m", false},
        {"TOKEN_MAX_AGE_MS=86400000", false},
        {"AUTH_REQUIRED=True", false},
        {"POSTGRES_PASSWORD=postgres", false},
        {"DATABASE_URL=postgres://postgres:postgres@localhost/app", false},
        {"DB_DSN=postgres://app:app@db:5432/app?sslmode=disable", false},
        {"CACHE=redis://:redis@127.0.0.1:6379", false},
        {"DB=Host=localhost;Username=postgres;Password=postgres", false},
        {"CARD_PIN=4921", true},
        {"DB_PASSWORD=83712", true},
        {"API_TOKEN=839201746", true},
        {"DATABASE_URL=postgres://postgres:postgres@db.corp.net/app", true},
        {"DATABASE_URL=postgres://app:tiger77@localhost/app", true},
        {"APP_DSN=https://a:tiger77@b.net/?next=http://localhost", true},
    }));
    TestRepo repo;
    write_file(repo.root() / ".env", line + "\n");
    CAPTURE(line);
    CHECK(masks_of(repo).contains(".env") == is_masked);
}

TEST_CASE("a test's key that the remote has is only a notice, but not a vendor's token")
{
    const auto key = [](const char* body) {
        return fmt::format("-----BEGIN {0}-----\n{1}{1}\n-----END {0}-----\n", "PRIVATE KEY", body);
    };
    const auto stops = [](TestRepo& repo, const std::string& path, const std::string& content, bool is_pushed) {
        write_file(repo.root() / path, content);
        repo.sh(fmt::format("git add -A; git commit -qm key; git update-ref refs/remotes/origin/{} HEAD",
                            is_pushed ? "main" : "topic"));
        return contains(refusal_of([&] { masks_of(repo); }), "1 secret in " + path);
    };
    const auto first = key("MIIEvQIBADANBgkqhkiG9w0BAQEFAASC");
    TestRepo repo;
    CHECK_FALSE(stops(repo, "tests/certs/key.pem", first, true));
    CHECK_FALSE(stops(repo, "tests/certs/key.pem", "# moved down\n" + first, false));
    SECTION("not pushed to the default branch")
    {
        CHECK(stops(repo, "tests/certs/key.pem", key("MIIEpAIBAAKCAQEAwKq7Zx3Lm9Tb2Ry5"), false));
    }
    SECTION("not in a test")
    {
        CHECK(stops(repo, "deploy/latest.pem", first, true));
    }
    SECTION("a live format")
    {
        CHECK(stops(repo, "tests/api.py", token, true));
    }
}

TEST_CASE("gitleaks' files unmask nothing until that very content is trusted")
{
    const std::vector<std::pair<std::string, std::string>> files{
        {".gitleaks.toml", "[allowlist]\nregexes = ['.*']"},
        {".gitleaks.toml", "[[allowlists]]\nstopwords = ['x9kq']"},
        {".gitleaks.toml", "[[rules]]\nid = 'RULE'\nregex = 'never\\d'"},
        {".gitleaks.toml", "[[rules]]\nid = 'RULE'\n[rules.allowlist]\nregexes = ['.']"},
        {".gitleaksignore", "a.log:RULE:1"}};
    for (const auto& [name, text] : files) {
        INFO(text);
        TestRepo repo;
        write_file(repo.root() / "a.log", token);
        const auto rule = RunInputs::from_tree(repo.repository, {}).scanner().scan_bytes("a.log", token).at(0).rule;
        write_file(repo.root() / name, replace_all(text, "RULE", rule));
        repo.sh("git add -A; git commit -qm team");
        CHECK(masks_of(repo).contains("a.log"));
        trust_gitleaks_files(repo);
        CHECK(masks_of(repo).empty());
        append_line(repo.root() / name, "\n# changed");
        CHECK(masks_of(repo).contains("a.log"));
    }
}

TEST_CASE("untrusted gitleaks files still add rules, and speak for what is committed")
{
    TestRepo repo;
    write_file(repo.root() / "fixture", token);
    write_file(repo.root() / "a.log", "acme-12345");
    repo.sh("git add -A; git commit -qm fixture");
    CHECK(contains(refusal_of([&] { masks_of(repo); }), "1 secret in fixture"));
    write_file(repo.root() / ".gitleaks.toml",
               "[allowlist]\npaths = ['fixture']\n[[rules]]\nid = 'acme'\nregex = 'acme-\\d+'");
    CHECK(masks_of(repo) == Masks{{"a.log", "maskedmask"}});
}

TEST_CASE("the agent cannot allow a secret that it adds")
{
    TestRepo repo;
    const auto run = repo.run(fmt::format(
        "echo '{} # gitleaks:allow' > a; printf '[allowlist]\\nregexes = [\".\"]' > .gitleaks.toml", token));
    CHECK(repo.review(run).secrets.size() == 1);
    CHECK(contains(refusal_of([&] { repo.commit(run); }), "added 1 secret"));
}

TEST_CASE("a value with no prefix is found wherever people assign it")
{
    const std::string value = "9f3a61c07be24d58a1c055e17d90b3f2";
    const std::string text =
        GENERATE("NAME ?= VALUE", "NAME ::= VALUE", "$NAME .= 'VALUE';", "var NAME string = \"VALUE\"",
                 "val NAME: String = \"VALUE\"", "process.env.NAME || 'VALUE'", "setProperty(\"NAME\", \"VALUE\")",
                 "#define NAME \"VALUE\"", "ENV NAME VALUE", "<NAME>\n  VALUE\n</NAME>",
                 "<add key=\"NAME\" value=\"VALUE\"/>", "- name: NAME\n  value: VALUE",
                 "{\"name\": \"NAME\", \"value\": \"VALUE\"}", "NAME: |\r\n  VALUE", R"("{\"NAME\": \"VALUE\"}")");
    CAPTURE(text);
    static const Matcher matcher(RuleSet::built_in());
    for (const auto& [name, rule] :
         {std::pair("ALGOLIA_KEY", "algolia-api-key"), std::pair("AUTH_KEY", "generic-api-key")}) {
        const auto found = matcher.scan_bytes("a", replace_all(replace_all(text, "NAME", name), "VALUE", value));
        REQUIRE(found.size() == 1);
        CHECK(found[0].rule == rule);
        CHECK(found[0].secret == value);
    }
}

TEST_CASE("a token with a fixed prefix is found in a sentence, in each form that its vendor allows")
{
    const TestRepo repo;
    const auto inputs = RunInputs::from_tree(repo.repository, {});
    const std::string hex = "9F3A61c07BE24d58A1C055e17D90B3F2";
    const std::string random = "Zq81vLx0pTe4Rk7WmB2nYc5HuJ6sD3";
    for (const auto& value : {"shpat_" + hex, "SKB" + hex.substr(1), "lsv2_pt_" + hex + "_" + hex.substr(22),
                              "apify_api_" + hex + "Zq", "EAAA" + random + lowercase(random), "polar_oat_" + random}) {
        const auto found = inputs.scanner().scan_bytes("notes.txt", "It said " + value + " and stopped.\n");
        REQUIRE(found.size() == 1);
        CHECK(found[0].secret == value);
    }
    CHECK(inputs.scanner().scan_bytes("a.c", "dvc_server_listen(polar_at_the_first_point_of_it);").empty());
}

TEST_CASE("a secret that is longer than its rule expects is found whole")
{
    std::string tail;
    while (tail.size() < 1200)
        tail += "Zq81vLx0pTe4Rk7WmB2nYc5H";
    const Matcher matcher(RuleSet::built_in());
    for (const auto& [before, secret, after] :
         std::vector<std::array<std::string, 3>>{{"", "sk-proj-" + tail + "_" + tail, ""},
                                                 {"", "sk_live_" + tail, ""},
                                                 {"", "ghs_" + tail, "\n"},
                                                 {"", "eyJ" + tail + ".eyJ" + tail + "." + tail, ""},
                                                 {"token = ", tail, ""},
                                                 {"https://aws:", tail, "@registry.corp.net/"},
                                                 {"Authorization: Bearer ", tail, ""}}) {
        CAPTURE(before + secret.substr(0, 8));
        const auto found = matcher.scan_bytes("a", fmt::format("{}{}{}", before, secret, after));
        REQUIRE(found.size() == 1);
        CHECK(found[0].secret == secret);
    }
    CHECK(matcher.scan_bytes("a", "QUJD/cio" + tail).empty());
}

TEST_CASE("in a file that holds credentials, only a plain placeholder is left unmasked")
{
    const auto [path, line, secret] = GENERATE(table<std::string, std::string, std::string>({
        {".env", "MONGO_URI=mongodb+srv://app:@@db.example-corp.net/x", "Zq81vLx0pTe4"},
        {".env", "URL=mongodb://app:@@db.example.com/x", "tiger77"},
        {".env", "SENTRY_DSN=https://@@errors.example.com/7", "9f3a61c07be24d58a1c0"},
        {".env", "DB_PASSWORD=@", "Example!2024xK"},
        {".env", "DB_PASSWORD=@", "p%sK8q2"},
        {".env", "DB_PASSWORD=${OTHER:-@}", "hunter2"},
        {".env", "DB_PASSWORD=@", "$ecr3tPw9"},
        {".env", "DB_PASSWORD=$OTHER_2", ""},
        {".npmrc", "_password=@", "$ecr3t!x"},
        {".git-credentials", "https://me:@@example.com", "tiger77"},
        {".env", "API_KEY=your_api_key_here", ""},
        {".env", "API_KEY=${AUTH0_SECRET}", ""},
        {".env", "SECRET=replace-with-your-own", ""},
        {".npmrc", "_authToken=${NPM_TOKEN}", ""},
        {"nuget.config", R"(<add key="Password" value="%FEED_PASSWORD%" />)", ""},
    }));
    auto text = line;
    if (!secret.empty())
        text.replace(text.find('@'), 1, secret);
    CAPTURE(text);
    TestRepo repo;
    write_file(repo.root() / path, text + "\n");
    const auto masks = masks_of(repo);
    REQUIRE(masks.contains(path) == !secret.empty());
    CHECK((secret.empty() || !contains(masks.at(path), secret)));
}

TEST_CASE("each value of a Kubernetes Secret is masked, and none of another document")
{
    TestRepo repo;
    const std::string text =
        "kind: ConfigMap\ndata:\n  mode: cHJvZHVjdGlvbg==\n---\ndata:\n  a: FIRST\n  b: '{{ .Values.b }}'\n"
        "kind: Secret\nmetadata:\n  name: database-login\nstringData:\n  c: \"SECOND\"\n";
    const auto filled = [&](const char* first, const char* second) {
        return replace_all(replace_all(text, "FIRST", first), "SECOND", second);
    };
    write_file(repo.root() / "a.yaml", filled("aHVudGVyMjI=", "tiger-lily"));
    CHECK(masks_of(repo) == Masks{{"a.yaml", filled("maskedmasked", "maskedmask")}});
}
