#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/review/check_secrets.hpp"
#include "git_sandbox/secrets/mask.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

const std::string value = "Zq81vLx0pTe4";

/// The files below the copy that hold a text.
std::string holding(const LiveRun& run, const std::string& text)
{
    return run.sh(fmt::format("grep -rlaF '{}' . || true", text));
}

/// Defines the command `zip`, for a script.
const std::string zip = R"(zip() { python3 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w", zipfile.ZIP_DEFLATED) as out: [out.write(name) for name in sys.argv[2:]]' "$@"; }
)";

void ignore(TestRepo& repo, const std::string& names)
{
    repo.sh(fmt::format("mkdir -p .git/info; printf '%s\\n' {} >> .git/info/exclude", names));
}

std::string mask_of(const std::string& path, const std::string& content)
{
    const TestRepo repo;
    return make_mask(content, RunInputs::from_tree(repo.repository, {}).scanner().scan_bytes(path, content));
}

} // namespace

TEST_CASE("a value of .env is hidden in build output, dependencies, logs, databases and swap files")
{
    TestRepo repo;
    ignore(repo, ".env .next dist node_modules app.log");
    const auto binary = std::string("SQLite format 3\0\1admin", 22) + value + "7\2";
    for (const auto& [path, content] : std::map<std::string, std::string>{
             {".env", "DB_PASSWORD=" + value + "\n"},
             {".next/standalone/.env", "DB_PASSWORD=" + value + "\nOLD_TOKEN=stale-9182\n"},
             {"dist/app.js", "connect({password:\"" + value + "\"})"},
             {"dist/large.bin", std::string(large_file_size, 'x') + value},
             {"node_modules/.cache/pack", binary},
             {".env.swp", std::string("b0VIM 9.0\0\0", 11) + "NEXT_PASSWORD=unsaved-77"},
             {"app.log", "login failed for " + value},
             {"dev.db", binary}})
        write_file(repo.root() / path, content);
    const LiveRun run(repo);
    for (const auto& text : Strings{value, "stale-9182", "unsaved-77"}) {
        CHECK(holding(run, text).empty());
        CHECK_FALSE(contains(repo.sh("git cat-file --batch-all-objects --batch"), text));
    }
    CHECK(run.sh("cat dist/app.js") == "connect({password:\"maskedmasked\"})");
    CHECK(run.sh("cat dev.db") == replace_all(binary, value, "maskedmasked"));
}

TEST_CASE("a value that becomes known later is masked in what the copy has already")
{
    TestRepo repo;
    ignore(repo, ".env dist node_modules");
    for (const auto* path : {"dist/app.js", "node_modules/.cache/pack", "notes"})
        write_file(repo.root() / path, "x " + value);
    {
        LiveRun first(repo);
        REQUIRE(split(holding(first, value), "\n").size() == 3);
        write_file(repo.root() / ".env", "DB_PASSWORD=" + value + "\n");
        first.step();
        CHECK(first.sh("cat notes") == "x maskedmasked");
        first.finish();
    }
    CHECK(holding(LiveRun(repo), value).empty());
}

TEST_CASE("an archive that holds a value of .env is hidden whole, and any other goes in as it is")
{
    TestRepo repo;
    ignore(repo, ".env dist node_modules");
    write_file(repo.root() / ".env", "DB_PASSWORD=" + value + "\n");
    // As `brotli` packs "connect('Zq81vLx0pTe4')" with two hundred dots after it.
    write_file(repo.root() / "dist/app.js.br",
               from_base64("G94A+C0OeBNz1UU0SNMZ/tQpLlp28iQGLlFo4qoMr2FwmKhUIQsWApvYA7RdXhA=").value_or(""));
    repo.sh(zip + R"(mkdir node_modules; seq 900000 > long; cat .env >> long
               zip backup.zip src/a .env; tar -czf dist/all.tgz src long; tar -cJf dist/all.txz .env
               { head -c 2000 /dev/zero; cat .env; } | gzip > node_modules/pack; tar -cf dist/outer.tar src backup.zip; zip dist/outer.war dist/all.tgz
               head -c 50000000 /dev/zero | gzip > dist/bomb.gz; seq 900000 | gzip > dist/clean.gz; rm long
               for kind in backup.zip dist/all.tgz; do printf '#!/bin/sh\nexit\n' | cat - $kind > dist/app.${kind##*.}.sh; done
               printf '7z\274\257\047\034' > dist/all.7z; printf 'Rar!\032\007\001' > dist/all.rar
               zip clean.zip src/a; printf '#!/usr/bin/env python3\n' | cat - clean.zip > clean.pyz; head -c 100 dist/clean.gz > dist/cut.gz; : | gzip > empty.gz; echo BZh9 is no archive > text)");
    const LiveRun run(repo);
    for (const auto* path : {"backup.zip", "dist/all.tgz", "dist/all.txz", "dist/app.js.br", "dist/outer.tar",
                             "dist/outer.war", "dist/bomb.gz", "dist/cut.gz", "node_modules/pack", "dist/app.zip.sh",
                             "dist/app.tgz.sh", "dist/all.7z", "dist/all.rar"})
        CHECK(path + run.sh(fmt::format("head -c 40 {}", path)) == path + std::string(mask_text));
    const auto* sums = "cksum clean.zip clean.pyz dist/clean.gz empty.gz text";
    CHECK(run.sh(sums) == repo.sh(sums));
}

TEST_CASE("a secret that is only in an archive is hidden, there and in the build")
{
    TestRepo repo;
    ignore(repo, "dist");
    const auto token = "glpat-" + value + "x9Kq2LmZ";
    write_file(repo.root() / "old/.env", "DB_PASSWORD=" + value + "\n");
    write_file(repo.root() / "dist/app.js", "connect('" + value + "')");
    write_file(repo.root() / "dump.sql", std::string(300'000, '-') + "\ninsert " + token);
    write_file(repo.root() / "wide.sql",
               "\xff\xfe" +
                   convert_encoding(std::string(300'000, '\n') + "insert glpat-7vRt4YbN" + value, "UTF-8", "UTF-16LE"));
    write_file(repo.root() / "node_modules/lib/README", "for example glpat-x9Kq2LmZ" + std::string("7vRt4YbN8cWd"));
    repo.sh(
        zip +
        R"(zip backup.zip old/.env; tar -czf nested.tgz backup.zip; gzip dump.sql wide.sql; zip package.zip node_modules/lib/README
                     echo '{}' | gzip > terraform.tfstate.gz; rm -r old node_modules)");
    const LiveRun run(repo);
    for (const auto* path : {"backup.zip", "nested.tgz", "dump.sql.gz", "wide.sql.gz", "terraform.tfstate.gz"})
        CHECK(path + run.sh(fmt::format("head -c 40 {}", path)) == path + std::string(mask_text));
    CHECK(run.sh("cat dist/app.js") == "connect('maskedmasked')");
    CHECK(run.sh("cksum package.zip") == repo.sh("cksum package.zip"));
}

TEST_CASE("a tracked archive stops the run for a token or for a password of .env, and not for a guess")
{
    TestRepo repo;
    ignore(repo, ".env");
    const auto commit_packed = [&](const std::string& name, const std::string& content) {
        write_file(repo.root() / "old" / name, content);
        repo.sh(zip + "zip old.zip old/* old/.env; git add old.zip; git commit -qm pack; rm -r old");
    };
    write_file(repo.root() / "old/notes", "");
    commit_packed(".env", "DB_PASSWORD=" + value + "\n");
    LiveRun(repo).finish();
    write_file(repo.root() / ".env", "DB_PASSWORD=" + value + "\n");
    CHECK(contains(refusal_of([&] { const LiveRun run(repo); }), "1 secret in old.zip, which git tracks"));
    write_file(repo.root() / "old/.env", "");
    commit_packed("notes", "glpat-x9Kq2LmZ" + std::string("7vRt4YbN8cWd"));
    CHECK(contains(refusal_of([&] { const LiveRun run(repo); }), "1 secret in old.zip, which git tracks"));
}

TEST_CASE("a long name in an archive is cut to its end, by which the rules still know the file")
{
    TestRepo repo;
    repo.sh("echo DB_PASSWORD=swordfish > .env; tar -czf long.tgz --transform \"s,^,$(printf %060000d 0)/,\" .env");
    const auto findings =
        RunInputs::from_tree(repo.repository, {}).scanner().scan_bytes("long.tgz", repo.read("long.tgz"));
    REQUIRE(findings.size() == 1);
    CHECK(findings.front().member == std::string(251, '0') + "/.env");
}

TEST_CASE("a large file that was searched once is searched again when it changes")
{
    TestRepo repo;
    const auto inputs = RunInputs::from_tree(repo.repository, {});
    const auto scan = [&] {
        return inputs.scanner().scan_rebuildable(
            [&](const Matcher& matcher) {
                return matcher.scan_file("log", open_file(repo.root() / "log", O_RDONLY).get());
            },
            true);
    };
    write_file(repo.root() / "log", std::string(std::size_t{2} << 20U, '\n'));
    repo.sh("sleep 3.1");
    REQUIRE(scan().empty());
    repo.sh("printf glpat-x9Kq2LmZ%s 7vRt4YbN8cWd | dd of=log conv=notrunc 2> /dev/null");
    CHECK(scan().size() == 1);
    // Only a file of that age is looked up among those remembered.
    repo.sh("sleep 3.1");
    CHECK(scan().size() == 1);
}

TEST_CASE("while a .env that is a pipe gives no values, no edit goes in")
{
    TestRepo repo;
    ignore(repo, ".env");
    LiveRun run(repo);
    repo.sh("mkfifo .env; echo copy > notes");
    for (int step = 0; step < 2; ++step)
        CHECK(contains(refusal_of([&] { run.step(); }), "is a pipe that gave no values"));
    CHECK(run.sh("test -e notes || echo none") == "none\n");
    repo.sh("rm .env");
    run.step();
    CHECK(run.sh("cat notes") == "copy\n");
}

TEST_CASE("short and common values are not searched for")
{
    TestRepo repo;
    ignore(repo, ".env node_modules");
    repo.sh("echo SIGNING_SECRET=shared-dev-4711 > .env.example; git add -f .env.example; git commit -qm example");
    write_file(
        repo.root() / ".env",
        "DB_PASSWORD=hunter2\nAPI_TOKEN=development\nSESSION_KEY=connect.sid\nCACHE_KEY=app-cache-v2\nSIGNING_SECRET=shared-dev-4711\n");
    const std::string text = "hunter2 development connect.sid app-cache-v2 shared-dev-4711";
    write_file(repo.root() / "node_modules/lib/index.js", text);
    write_file(repo.root() / "notes", text);
    CHECK(LiveRun(repo).sh("cat node_modules/lib/index.js notes") == text + text);
}

TEST_CASE("a password of .env that stands in a tracked file stops the run, and a mere id does not")
{
    TestRepo repo;
    repo.sh("echo 'tenant 5f0c1a2e-77b4-4c1d-9e3a-b81d26c4f9a0, pw walrus-4729' > src/a; git commit -qam notes;"
            "echo TENANT=5f0c1a2e-77b4-4c1d-9e3a-b81d26c4f9a0 > .env");
    LiveRun(repo).finish();
    repo.sh("echo DB_PASSWORD=walrus-4729 >> .env");
    CHECK(contains(refusal_of([&] { const LiveRun run(repo); }), "1 secret in src/a, which git tracks"));
}

TEST_CASE("the values of a linked .env, a master key and a key store are known too")
{
    TestRepo repo;
    const TempFolder outside;
    ignore(repo, ".env build config");
    write_file(outside.path() / "env", "DB_PASSWORD=" + value);
    fs::create_symlink(outside.path() / "env", repo.root() / ".env");
    const std::string key = "3f9a1c07be52d8460a7e91cd25b3f684";
    const auto store = std::string("\xfe\xed\xfe\xed\0\0", 6) + "ciphertext \x81\x07\x93QzK\x11pW\xe2mB4\x05rT\xc8yLn";
    write_file(repo.root() / "config/master.key", key + "\n");
    write_file(repo.root() / "config/app.jks", store);
    write_file(repo.root() / "build/all", value + " " + key);
    write_file(repo.root() / "build/renamed", store);
    const LiveRun run(repo);
    for (const auto& text : Strings{value, key, "ciphertext"})
        CHECK(holding(run, text).empty());
}

TEST_CASE("in a file that exists to hold credentials, doubt means mask")
{
    for (const auto& [path, content] : std::vector<std::pair<std::string, std::string>>{
             {".env", "DB_PASSWORD=now # was swordfish\n"},
             {".env", "DB_PASSWORD='now' swordfish\r\n"},
             {".env", "DB_PASSWORD= # swordfish\n"},
             {".env", "PORT=1 # DB_PASSWORD=swordfish\n"},
             {".env", "# the old one was swordfish42\n"},
             {".env", "swordfish42\n"},
             {".env", "DB_PASSWORD=first\\\nswordfish\n"},
             {".env", "DB_PASSWORD=\"first\\\nswordfish\"\n"},
             {".env", "DB_PASSWORD=\"swordfish\n"},
             {".env", "DB_PASSWORD\xc2\xa0=swordfish\n"},
             {".env", "\xc2\xa0"
                      "DB_PASSWORD=swordfish\n"},
             {".env", "export\xc2\xa0"
                      "DB_PASSWORD=\xc2\xa0swordfish\n"},
             {".env~", "DB_PASSWORD=swordfish\n"},
             {"#.env#", "DB_PASSWORD=swordfish\n"},
             {".env", convert_encoding("DB_PASSWORD=swordfish\n", "UTF-8", "UTF-16LE")},
             {".npmrc", "; token for CI: swordfish42\n"},
             {".pypirc", "[pypi]\npassword = now # swordfish\n"}}) {
        INFO(path << ": " << content);
        CHECK_FALSE(contains(replace_all(mask_of(path, content), {"\0", 1}, ""), "swordfish"));
    }
    const std::string harmless =
        "# Configuration, see https://example.test/environment-variables\nPORT=8080 # of the server\n[default]\n";
    CHECK(mask_of(".env", harmless) == harmless);
}

TEST_CASE("a token is found by its prefix alone, in plain text")
{
    const std::string mixed = "x9Kq2LmZ7vRt4YbN8cWd3FhJ6sPa1GeU5oTi0BnXy7Mk2QzV4wRc8LdH6jSf9AuE3pCg";
    const std::string hex = "3f9a1c07be52d8460a7e91cd25b3f6841b7d09e4c3a58f2671de0b94a6c5382f";
    const auto uuid = fmt::format("{}-{}-{}-{}-{}", hex.substr(0, 8), hex.substr(8, 4), hex.substr(12, 4),
                                  hex.substr(16, 4), hex.substr(20, 12));
    for (const auto& [prefix, body] :
         std::map<std::string, std::string>{{"AstraCS:", mixed.substr(0, 24) + ":" + hex},
                                            {"persona_production_", uuid},
                                            {"api_live.", mixed.substr(0, 11) + "." + mixed.substr(11, 32)},
                                            {"api_live_us.", mixed.substr(0, 40)},
                                            {"AIK_CI_", mixed.substr(0, 32)},
                                            {"$aact_prod_", mixed},
                                            {"dvc_server_", mixed.substr(0, 30)},
                                            {"ion_", mixed.substr(0, 42)},
                                            {"unkey_", mixed.substr(0, 24)},
                                            {"samsara_api_", mixed.substr(0, 30)},
                                            {"zpka_", hex.substr(0, 32) + "_" + hex.substr(32, 8)},
                                            {"00D5g000004Xk2a!AQ", mixed + mixed.substr(0, 26)}}) {
        INFO(prefix);
        CHECK_FALSE(contains(mask_of("notes.txt", fmt::format("use {}{} for now\n", prefix, body)),
                             body.substr(body.size() - 8)));
    }
}
