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
        {"setup.cfg", "[options]\ninstall_requires = a; b\n  c>=1\ndependency_links=https://r.test\n"},
        {"setup.py", "setup(install_requires=['a[b]', # c\n \"d\"])"},
        {"a.py", "# /// script\n# dependencies = ['a']\n# ///\n"},
        {"environment.yml", "channels: [a]\ndependencies:\n- b::c=1=d\n- pip: [e]\n"},
        {"CMakeLists.txt",
         "set(V 1)\nFetchContent_Declare(a URL \"https://r.test/${V}\" URL_HASH A=b)\nCPMAddPackage(URI gh:c/d#1)\n"},
        {"Package.swift", ".package(url: \"git@g.test:a/b.git\", \"1.0.0\"..<\"2.0.0\")"},
        {"Podfile.lock", "PODS:\n  - A (1):\n    - B/C\nDEPENDENCIES:\n  - A\n"},
        {"mix.exs", "[{:a, \"~> 1\", hex: :b}, {:c, path: \"d\"}]"},
        {"mix.lock",
         "%{\"a\": {:hex, :a, \"1\", \"b\", [], [], \"hexpm:c\", \"d\"},\n  \"e\": {:git, \"f\", \"g\", []}}\n"},
        {".terraform.lock.hcl", "provider \"r.test/a/b\" {\n version = \"1\"\n hashes = [\"h1:a\"]\n}\n"},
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

TEST_CASE("less usual entries are read as their own tools read them")
{
    const auto [path, text, expected] = GENERATE(table<std::string, std::string, Strings>({
        {"go.mod", "require a v1.0.0\nreplace a v2.0.0 => b v3.0.0", {"a v1.0.0", "a v3.0.0"}},
        {"requirements.txt", "a==${VERSION}", {"a ==${VERSION}"}},
        {"pnpm-lock.yaml", "packages:\n  /a/1.0.0:\n", {"a 1.0.0"}},
        {"setup.py", "setup(install_requires=[\n 'a=={}'.format(v), # 'b'\n 'c[d]==1'])", {"a =={}", "c 1"}},
        {"setup.cfg", "[options]\ninstall_requires = a==1; b\n[flake8]\nmax = 1", {"a 1", "b "}},
        {"deno.lock",
         R"({"https://r.test/x/a@v1/b.ts": "c", "https://r.test/x/a@v1/d.ts": "e"})",
         {"https://r.test/x/a v1"}},
    }));
    Strings listed;
    for (const auto& package : read(path, text).packages)
        listed.push_back(package.name + " " + package.version);
    CHECK(listed == expected);
}
