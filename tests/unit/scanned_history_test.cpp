#include "git_sandbox/git/private_git_dir.hpp"
#include "git_sandbox/journal/snapshot.hpp"
#include "git_sandbox/secrets/scanned_history.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

std::string token(char last)
{
    return std::string("glpat-") + "x9Kq2LmZ7vRt4YbN8cW" + last;
}

/// A checkout that has the history which an agent would get.
class AgentsClone {
public:
    explicit AgentsClone(TestRepo& repo, std::chrono::milliseconds patience = std::chrono::minutes(1),
                         unsigned recent = 0)
    {
        const auto inputs = RunInputs::from_tree(repo.repository, {});
        auto listing = survey_work_tree(repo.repository, repo.journal, inputs, nullptr, repo.nobody);
        inputs.scanner().scan_tree(repo.root(), listing, Scanner::Purpose::masking);
        const auto& git = repo.repository.git();
        const auto& state = listing.repositories.front();
        const auto objects = top_.path() / "objects";
        const ScannedHistory history(
            git, inputs.scanner(), state,
            {.folder = repo.repository.sandbox_folder() / "history", .listing = &listing, .patience = patience});
        given = history.give(state, objects, recent);
        make_private_git_dir(git, state, git.config(), {top_.path() / "tree/.git", objects, {}, given.history});
        sh("git checkout-index -au");
    }

    std::string sh(const std::string& script) const
    {
        return output_of({.arguments = {"sh", "-ec", script}, .folder = top_.path() / "tree"});
    }

    std::string all_objects() const { return sh("git --no-replace-objects cat-file --batch-all-objects --batch"); }

    Strings hidden() const
    {
        Strings paths;
        for (const auto& blob : given.hidden)
            paths.push_back(blob.path);
        sort_unique(paths);
        return paths;
    }

    ScannedHistory::Given given;

private:
    TempFolder top_;
};

void commit_and_remove(TestRepo& repo, const std::string& path, const std::string& content)
{
    write_file(repo.root() / path, content);
    repo.sh(fmt::format("git add -f {0}; git commit -qm add; git rm -q {0}; git commit -qm remove", path));
}

} // namespace

TEST_CASE("no object of the agent's holds a secret, wherever the user's objects have it")
{
    TestRepo repo;
    commit_and_remove(repo, "gone", token('a'));
    commit_and_remove(repo, ".env", "DB_PASSWORD=hunter2\n");
    commit_and_remove(repo, ".env.example", "DB_PASSWORD=hunter3\n");
    commit_and_remove(repo, "guess.py", "cache_token = 'Zq81vLx0pTe4Rk7WmB2nYc5H'\n");
    commit_and_remove(repo, "notes", "log in with walrus-4729-x\n");
    repo.sh("git switch -q --detach");
    commit_and_remove(repo, "tagged", token('b'));
    repo.sh(fmt::format(
        "git tag -am v1 v1; git switch -q -; git commit -q --allow-empty -m other;"
        "git merge -q --no-commit v1; echo {} > merged; git add -A; git commit -qm merge; git rm -q merged;"
        "git commit -qm remove; echo {} > stashed; git stash -qu; echo {} | git hash-object -w --stdin;"
        "echo {} > undone; git add undone; git commit -qm undone; git reset -q --hard HEAD~; echo DB_PASSWORD=walrus-4729-x > .env",
        token('c'), token('d'), token('e'), token('f')));
    const AgentsClone clone(repo, std::chrono::minutes(1), GENERATE(0, 100));
    CHECK(clone.hidden() == Strings{".env", "gone", "merged", "notes", "tagged"});
    const auto all = clone.all_objects();
    for (const auto* secret : {"x9Kq2LmZ7vRt4YbN8cW", "hunter2", "walrus"})
        CHECK_FALSE(contains(all, secret));
    CHECK(contains(all, "hunter3"));
    CHECK(clone.sh("git rev-list HEAD v1; git describe") == repo.sh("git rev-list HEAD v1; git describe"));
}

TEST_CASE("git works as usual with a mask in the place of a blob")
{
    TestRepo repo;
    write_file(repo.root() / "src/deep/conf.py", fmt::format("one\nkey = '{}'\n", token('a')));
    repo.sh("git add -A; git commit -qm leak; echo more > src/deep/other; git add -A; git commit -qm other;"
            "echo one > src/deep/conf.py; git commit -qam fixed");
    const AgentsClone clone(repo);
    const std::string line = "key = 'glpat-maskedmaskedmaskedma'";
    CHECK(contains(clone.sh("git log -p"), "-" + line));
    CHECK(contains(clone.sh("git show HEAD~2:src/deep/conf.py"), line));
    CHECK(contains(clone.sh("git blame HEAD~ -- src/deep/conf.py"), line));
    CHECK(
        clone.sh(
            "git checkout -q HEAD~; touch src/deep/conf.py; git status -s; tail -1 src/deep/conf.py; git checkout -q -") ==
        line + "\n");
    CHECK(contains(clone.sh("git bisect start HEAD~ HEAD~3; git bisect run test ! -e src/deep/other; git bisect reset"),
                   std::string(trim(repo.sh("git rev-parse HEAD~"))) + " is the first bad commit"));
    CHECK(clone.sh("echo x > new; git add new; git commit -qm new; git gc -q 2>&1; git status -s").empty());
}

TEST_CASE("a secret in the message of a commit or a tag is masked, and each id stays")
{
    TestRepo repo;
    repo.sh(fmt::format("git commit -q --allow-empty -m 'first {}'; git commit -q --allow-empty -m plain;"
                        "git tag -am 'tagged {}' v1; echo x > new; git add new; git commit -qm 'pw walrus-4729-x';"
                        "echo DB_PASSWORD=walrus-4729-x > .env",
                        token('a'), token('b')));
    const unsigned recent = GENERATE(0, 2, 3);
    const AgentsClone clone(repo, std::chrono::minutes(1), recent);
    for (const auto* secret : {"x9Kq2LmZ7vRt4YbN8cW", "walrus"})
        CHECK_FALSE(contains(clone.all_objects(), secret));
    CHECK(clone.given.hidden.size() == 3);
    const auto* ids = "git rev-list -2 HEAD; git rev-parse v1; git describe";
    CHECK(clone.sh(ids) == repo.sh(ids));
    CHECK(contains(clone.sh("git log --all -p; git show v1"), "tagged glpat-maskedmasked"));
    CHECK(contains(clone.sh("git log"), "first glpat-maskedmasked") == (recent != 2));
    CHECK(clone.sh("git blame -s new | cut -c 1-7") == repo.sh("git rev-parse --short=7 HEAD"));
    CHECK(clone.sh("git checkout -q HEAD~; git checkout -q -; git commit -q --allow-empty -m more; git rev-parse HEAD~;"
                   "git status -s") == repo.sh("git rev-parse HEAD"));
}

TEST_CASE("a secret in the files of a rebase that is under way stops the run")
{
    TestRepo repo;
    repo.sh(fmt::format(
        "git commit -q --allow-empty -m 'use {}'; GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi HEAD~",
        token('a')));
    CHECK(contains(refusal_of([&] { const LiveRun run(repo); }), ".git/rebase-merge/git-rebase-todo"));
}

TEST_CASE("a secret that the user has removed and not yet committed is hidden, and the agent can commit")
{
    TestRepo repo;
    write_file(repo.root() / "conf", token('a') + "\n");
    repo.sh("git add -A; git commit -qm leak; echo clean > conf");
    const AgentsClone clone(repo);
    CHECK_FALSE(contains(clone.all_objects(), token('a')));
    CHECK(
        clone.sh(
            "echo clean > conf; echo x > new; git add new; git commit -qm new; git status -s; git rev-parse HEAD:conf") ==
        " M conf\n" + repo.sh("git rev-parse HEAD:conf"));
}

TEST_CASE("what is accepted, or is a guess in a tracked file, is there as it is")
{
    TestRepo repo;
    commit_and_remove(repo, "first", token('a'));
    repo.sh("echo DB_PASSWORD=hunter2 > .env; git add -f .env; git commit -qm env");
    CHECK(AgentsClone(repo).hidden() == Strings{"first"});
    CHECK(AgentsClone(repo).sh("cat .env") == "DB_PASSWORD=hunter2\n");

    RunInputs::from_tree(repo.repository, {}).scanner().accept(Secret{.secret = token('a')}.content_key());
    repo.sh("git rm -q .env; git commit -qm gone");
    const AgentsClone later(repo);
    CHECK(later.hidden() == Strings{".env"});
    CHECK(later.sh("git show HEAD~3:first") == token('a'));
}

TEST_CASE("a long history comes newest first, is whole at each stage, and in the end misses nothing")
{
    TestRepo repo;
    std::string stream;
    Strings planted;
    for (int i = 0; i < 2400; ++i) {
        const auto path = fmt::format("f{}", i);
        const auto content = i % 300 == 0 ? token(static_cast<char>('a' + (i / 300))) : path;
        if (content != path)
            planted.push_back(path);
        // Dates out of order, as on machines with wrong clocks.
        stream += fmt::format(
            "commit refs/heads/b{}\ncommitter a <a@b.test> {} +0000\ndata 0\ndeleteall\nM 644 inline {}\ndata {}\n{}\n",
            i % 3, 1'700'000'000 + (i * 7919 % 900), path, content.size(), content);
    }
    repo.repository.git().run({"fast-import", "--quiet"}, stream);
    repo.sh("git tag -am old old b0~700; git switch -q b1");
    sort_unique(planted);

    for (int runs = 1;; ++runs) {
        const AgentsClone clone(repo, {});
        CHECK_FALSE(contains(clone.sh("git log -p --branches --tags"), "x9Kq2LmZ7vRt4YbN8cW"));
        if (!clone.given.is_complete)
            continue;
        CHECK(runs > 2);
        CHECK(clone.hidden() == planted);
        CHECK(clone.sh("git rev-list --count --branches old") == repo.sh("git rev-list --count --branches old"));
        break;
    }
}

TEST_CASE("the packs of many runs are joined")
{
    TestRepo repo;
    for (int i = 0; i < 27; ++i) {
        repo.sh(fmt::format("echo {} > count; git add count; git commit -qm count", i));
        CHECK(AgentsClone(repo).sh("git log -p | grep -c '^+++ b/count'") == fmt::format("{}\n", i + 1));
    }
    CHECK(repo.sh("ls .git/sandbox/history/*/objects/pack/*.pack | wc -l") == "3\n");
}

TEST_CASE("a change of rules, or a new value in .env, has history scanned again")
{
    TestRepo repo;
    commit_and_remove(repo, "gone", "acme-12345");
    commit_and_remove(repo, "notes", "Zq81vLx0pTe4");
    REQUIRE(AgentsClone(repo).hidden().empty());
    write_file(repo.root() / ".env", "DB_PASSWORD=Zq81vLx0pTe4\n");
    CHECK(AgentsClone(repo).hidden() == Strings{"notes"});
    write_file(repo.root() / ".gitleaks.toml", "[[rules]]\nid = 'acme'\nregex = 'acme-\\d+'");
    CHECK(AgentsClone(repo).hidden() == Strings{"gone", "notes"});
}

TEST_CASE("a commit that the user makes during a run is not sent while it holds a secret")
{
    TestRepo repo;
    LiveRun run(repo);
    if (GENERATE(true, false))
        commit_and_remove(repo, "gone", token('a'));
    else
        repo.sh("git commit -q --allow-empty -m 'remove " + token('a') + "'");
    run.step();
    CHECK(run.sh("git log --all --format=%s | grep -c remove || true; find .git/objects -name '*.pack'") == "0\n");
    CHECK(std::ranges::count(repo.review(run.finish()).audit.risks, "left-out/commits", &Finding::kind) == 1);
}
