#include "git_sandbox/audit/package.hpp"
#include "git_sandbox/base/error.hpp"
#include "test.hpp"

using namespace git_sandbox;

namespace {

Manifest read(const std::string& path, const std::string& text)
{
    return read_manifest(*manifest_kind(path), path, [&](const std::string& wanted) {
        return wanted == path ? std::optional(text) : std::nullopt;
    });
}

} // namespace

TEST_CASE("each reader of lines gives a result or an Error, whatever it is fed")
{
    const std::map<std::string, std::string> samples{
        {"yarn.lock",
         "# yarn lockfile v1\n\n\"@a/b@^1\", \"@a/b@^1.2\":\n  version \"1.2.3\"\n  resolved \"https://r.test/@a/b/-/b-1.2.3.tgz#ab\"\n  integrity sha512-x\n  dependencies:\n    c \"^2\"\n"},
        {"requirements.txt",
         "-r requirements.txt\n-i https://r.test\nflask[async]>=2,<3 ; python_version>'3' # web\nsix==1.0 \\\n  --hash=sha256:ab\n-e git+https://g.test/x#egg=y\n"},
        {"go.mod",
         "module m\ngo 1.22\nrequire (\n\ta.test/b v1.0.0 // indirect\n)\nreplace a.test/b v1.0.0 => c.test/d v2.0.0\nreplace e => ../f\n"},
        {"go.sum", "a.test/b v1.0.0 h1:x=\na.test/b v1.0.0/go.mod h1:y=\n"},
        {"Gemfile", "source 'https://r.test'\ngem 'rails', '~> 7', git: 'https://g.test/r'\n"},
        {"Gemfile.lock",
         "GEM\n  remote: https://r.test/\n  specs:\n    rack (3.0.0-java)\n      x (>= 1)\n\nDEPENDENCIES\n  rack!\n\nCHECKSUMS\n  rack (3.0.0) sha256=ab\n"},
        {"build.gradle",
         "dependencies {\n implementation 'a.b:c:1.0'\n api group: 'd', name: 'e', version: '2'\n}\nmaven { url 'https://r.test' }\n"},
        {"gradle.lockfile", "# lock\na.b:c:1.0=compile\nempty=\n"},
        {"conanfile.txt", "[requires]\nzlib/1.3#ab\nfmt/[>=9]\n[generators]\nCMakeDeps\n"},
        {"conanfile.py", "requires = 'zlib/1.3', \"fmt/9\"\n"},
        {"Dockerfile",
         "ARG V=1\nFROM --platform=x r.test:5/a:${V:-2} \\\n AS b\nCOPY --from=c@sha256:ab / /\nFROM b\n"}};
    Dice dice(4);
    for (const auto& [path, sample] : samples) {
        INFO(path);
        REQUIRE_FALSE(read(path, sample).packages.empty());
        auto read_whole = 0U;
        for (auto i = case_count(1000); i > 0; --i) {
            try {
                read(path, dice.mutate(sample));
                ++read_whole;
            } catch (const Error&) { // NOLINT(bugprone-empty-catch): any other exception fails the test
            }
        }
        CHECK(read_whole > 0);
    }
}

TEST_CASE("a manifest past the limits of size or nesting is refused")
{
    std::string bomb = "a0: &a0 [x, x]\n";
    for (int level = 1; level < 40; ++level)
        bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", level, level - 1);
    CHECK_THROWS_AS(read("pnpm-lock.yaml", bomb), Error);
    CHECK_THROWS_AS(read("pnpm-lock.yaml", "a: " + std::string(100'000, '[')), Error);
    CHECK_THROWS_AS(read("package.json", "{\"a\":" + std::string(200, '[') + std::string(200, ']') + "}"), Error);
    CHECK_THROWS_AS(read("Cargo.toml", "a = " + std::string(100'000, '[')), Error);
    CHECK_THROWS_AS(read("Cargo.toml", "[a" + replace_all(std::string(200'000, 'x'), "x", ".a") + "]"), Error);
    CHECK_THROWS_AS(read("go.sum", std::string(largest_manifest + 1, '\n')), Error);
}

TEST_CASE("an odd space does not hide a Dockerfile's image")
{
    for (const std::string space : {"\u00a0", "\u2003", "\u0085", "\v", "\f"}) {
        const auto packages = read("Dockerfile", fmt::format("# caf\xe9\n{0}FROM{0}node:22{0}\n", space)).packages;
        REQUIRE(packages.size() == 1);
        CHECK(packages[0].name + " " + packages[0].version == "node 22");
    }
}
