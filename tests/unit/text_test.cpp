#include "git_sandbox/audit/versions.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/base/url.hpp"
#include "git_sandbox/git/text_diff.hpp"
#include "git_sandbox/tree/tree_path.hpp"
#include "test.hpp"

using namespace git_sandbox;

TEST_CASE("text for a terminal has no control or reordering character left")
{
    CHECK(printable("a\x1b]0;title\x07\r\n") == "a\\x1b]0;title\\x07\\x0d\\x0a");
    CHECK(printable("\xc2\x9b caf\xc3\xa9 \xff") == "<U+009B> caf\xc3\xa9 \\xff");
    CHECK(printable(std::string{'\xe2', '\x80', '\xae'}) == "<U+202E>");
    CHECK(printable("a\r\nb\rc\t", Layout::keep_lines) == "a\r\nb\\x0dc\t");
}

TEST_CASE("characters that hide text are invisible, and those that emoji and scripts need are not")
{
    for (const char32_t hiding :
         {0x200b, 0x202a, 0x202e, 0x2060, 0x2066, 0x2069, 0x3164, 0xfeff, 0xffa0, 0xe0041, 0xe0100})
        CHECK(is_invisible(hiding));
    for (const char32_t needed : {0x41, 0xa0, 0xad, 0x301, 0x200c, 0x200d, 0x200f, 0xfe0f, 0x1f600})
        CHECK_FALSE(is_invisible(needed));
}

TEST_CASE("sizes and times are read as people write them")
{
    CHECK(parse_size("4g") == 4ULL << 30U);
    CHECK(parse_size(" 1.5 GiB") == 3ULL << 29U);
    CHECK(parse_duration("30m") == std::chrono::seconds(1800));
    for (const auto* bad : {"", "lots", "-1g", "4x", "nan", "1e30g"})
        CHECK_FALSE(parse_size(bad));
}

TEST_CASE("a URL's host is the one after any user name")
{
    CHECK(Url::parse("http://good.test@evil.test:81/x").value().authority() == "evil.test:81");
    CHECK_FALSE(Url::parse("http://good.test\\@evil.test/"));
    CHECK(Url::parse("HTTPS://[::1]/a/../b?c#d").value().path == "/a/../b?c");
    for (const auto* bad : {"host.test:80", "http://", "http://a b/", "http://host.test:0", "http://host.test:65536"})
        CHECK_FALSE(Url::parse(bad));
    CHECK(without_credentials("https://me:p@ss@host.test/a@b") == "https://host.test/a@b");
}

TEST_CASE("a tree path cannot leave the tree or enter .git")
{
    for (const auto* bad : {"", "/etc", "a/../..", ".git", ".git/config", "a/.GIT/hooks", "a/"})
        CHECK_THROWS_AS(TreePath(bad), Error);
    CHECK(TreePath("a/.gitignore").text() == "a/.gitignore");
}

TEST_CASE("all hunks give the new text, and none the old")
{
    Dice dice(1);
    for (int i = 0; i < 300; ++i) {
        std::string before;
        for (auto line = dice.below(40); line > 0; --line)
            before += std::to_string(line) + "\n";
        auto after = dice.mutate(before);
        std::erase(after, '\0');
        REQUIRE(apply_hunks(before, hunks_between(before, after)) == after);
        REQUIRE(apply_hunks(before, {}) == before);
    }
}

TEST_CASE("versions are ordered by each ecosystem's own rules")
{
    const std::vector<std::pair<std::string, std::string>> ascending{
        {"npm", "1.0.0-alpha 1.0.0-alpha.1 1.0.0-alpha.beta 1.0.0-beta.2 1.0.0-beta.11 1.0.0-rc.1 1.0.0 1.2.0 1.10.0"},
        {"Go", "v0.0.0-20190101000000-abc v0.0.0-20200101000000-abc v0.1.0 v2.0.0+incompatible"},
        {"PyPI", "1.0.dev1 1.0a1.dev1 1.0a1 1.0b2 1.0b2.post3 1.0rc1 1.0 1.0.post1.dev1 1.0.post1 1.0.1 1!0.1"},
        {"Maven", "1.0-alpha-1 1.0-beta 1.0-M1 1.0-RC1 1.0-SNAPSHOT 1.0 1.0-sp1 1.0-jre 1.0.1 1.10"},
        {"RubyGems", "1.0.a 1.0.b1 1.0.rc2 1.0 1.0.1 1.1"},
        {"Packagist", "1.0-dev 1.0-alpha1 1.0-beta2 1.0-RC1 v1.0 1.0-p1 1.0.1"},
        {"NuGet", "1.0.0-Alpha 1.0.0-beta 1.0.0 1.0.0.1"}};
    for (const auto& [ecosystem, list] : ascending) {
        const auto versions = split(list, " ");
        for (std::size_t i = 1; i < versions.size(); ++i) {
            INFO(ecosystem << " " << versions[i]);
            CHECK(std::is_lt(compare_versions(ecosystem, versions[i - 1], versions[i])));
        }
    }
    CHECK(std::is_eq(compare_versions("Maven", "5.3.0.RELEASE", "5.3")));
    CHECK(std::is_eq(compare_versions("PyPI", "1.0", "1.0.0")));
}
