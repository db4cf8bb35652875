#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/run/screen.hpp"
#include "git_sandbox/secrets/mask.hpp"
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
    return screen_secrets(repo.repository, inputs, listing, {}, repo.nobody);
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
    CHECK(masks_of(repo) == Masks{{".env", fmt::format("PORT=8080\r\nDB_PASSWORD={}\r\n", mask_text)}});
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
    CHECK(masks_of(repo) == Masks{{"a.log", std::string(mask_text)}});
}

TEST_CASE("the agent cannot allow a secret that it adds")
{
    TestRepo repo;
    const auto run = repo.run(fmt::format(
        "echo '{} # gitleaks:allow' > a; printf '[allowlist]\\nregexes = [\".\"]' > .gitleaks.toml", token));
    CHECK(repo.review(run).secrets.size() == 1);
    CHECK(contains(refusal_of([&] { repo.commit(run); }), "added 1 secret"));
}
