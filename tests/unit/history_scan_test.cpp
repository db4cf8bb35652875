#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/secrets/history_scan.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

std::string token(char last)
{
    return std::string("glpat-") + "x9Kq2LmZ7vRt4YbN8cW" + last;
}

/// The paths of what is found, after a scan that is given this long.
Strings paths_found(TestRepo& repo, std::chrono::milliseconds time = std::chrono::minutes(1))
{
    const auto inputs = RunInputs::from_tree(repo.repository, {});
    auto listing = survey_work_tree(repo.repository, repo.journal, inputs, nullptr, repo.nobody);
    inputs.scanner().scan_tree(repo.root(), listing, Scanner::Purpose::masking);
    HistoryScan scan(repo.repository.git(), inputs.scanner(), listing,
                     repo.repository.sandbox_folder() / "history-scan");
    const auto result = scan.wait_for(time);
    REQUIRE(result.failure.empty());
    Strings paths;
    for (const auto& found : result.found)
        paths.push_back(found.path);
    sort_unique(paths);
    if (!result.is_complete)
        paths.emplace_back("…");
    return paths;
}

void commit_and_remove(TestRepo& repo, const std::string& path, const std::string& content)
{
    write_file(repo.root() / path, content);
    repo.sh(fmt::format("git add -f {0}; git commit -qm add; git rm -q {0}; git commit -qm remove", path));
}

} // namespace

TEST_CASE("history is searched wherever a ref or a stash leads, and for what is worth naming")
{
    TestRepo repo;
    commit_and_remove(repo, "gone", token('a'));
    commit_and_remove(repo, ".env", "DB_PASSWORD=hunter2\n");
    commit_and_remove(repo, ".env.example", "DB_PASSWORD=hunter3\n");
    commit_and_remove(repo, "guess.py", "cache_token = 'Zq81vLx0pTe4Rk7WmB2nYc5H'\n");
    repo.sh("git switch -q --detach");
    commit_and_remove(repo, "tagged", token('b'));
    repo.sh(
        fmt::format("git tag -am v1 v1; git switch -q -; git commit -q --allow-empty -m other;"
                    "git merge -q --no-commit v1; echo {} > merged; git add -A; git commit -qm merge; git rm -q merged;"
                    "git commit -qm remove; echo {} > stashed; git stash -qu",
                    token('c'), token('d')));
    CHECK(paths_found(repo) == Strings{".env", "gone", "merged", "stashed", "tagged"});
}

TEST_CASE("a later look reads only new commits, and forgets what is accepted or purged")
{
    TestRepo repo;
    commit_and_remove(repo, "first", token('a'));
    REQUIRE(paths_found(repo) == Strings{"first"});
    // With no time at all, only what is kept can answer.
    CHECK(paths_found(repo, {}) == Strings{"first"});

    const auto file = repo.repository.sandbox_folder() / "history-scan";
    write_file(file, replace_all(read_file(file).value_or(""), "\"first\"", "\"kept\""));
    commit_and_remove(repo, "second", token('b'));
    CHECK(paths_found(repo) == Strings{"kept", "second"});

    RunInputs::from_tree(repo.repository, {}).scanner().accept(Secret{.secret = token('a')}.content_key());
    CHECK(paths_found(repo) == Strings{"second"});
    repo.sh("git reset -q --hard HEAD~2; git reflog expire --expire=now --all; git gc -q --prune=now");
    CHECK(paths_found(repo).empty());
}

TEST_CASE("a long history that is cut short goes on where it stopped, and misses nothing")
{
    TestRepo repo;
    std::string stream;
    Strings planted;
    for (int i = 0; i < 900; ++i) {
        const auto path = fmt::format("f{}", i);
        const auto content = i % 100 == 0 ? token(static_cast<char>('a' + (i / 100))) : path;
        if (content != path)
            planted.push_back(path);
        // Dates out of order, as on machines with wrong clocks.
        stream += fmt::format(
            "commit refs/heads/b{}\ncommitter a <a@b.test> {} +0000\ndata 0\ndeleteall\nM 644 inline {}\ndata {}\n{}\n",
            i % 3, 1'700'000'000 + (i * 7919 % 900), path, content.size(), content);
    }
    repo.repository.git().run({"fast-import", "--quiet"}, stream);
    repo.sh("git tag -am old old b0~150");
    sort_unique(planted);

    auto time = std::chrono::milliseconds(0);
    auto found = paths_found(repo, time);
    REQUIRE(has(found, "…"));
    while (has(found, "…"))
        found = paths_found(repo, time += std::chrono::milliseconds(20));
    CHECK(found == planted);
}

TEST_CASE("a change of rules reads history again")
{
    TestRepo repo;
    commit_and_remove(repo, "gone", "acme-12345");
    REQUIRE(paths_found(repo).empty());
    write_file(repo.root() / ".gitleaks.toml", "[[rules]]\nid = 'acme'\nregex = 'acme-\\d+'");
    CHECK(paths_found(repo) == Strings{"gone"});
}
