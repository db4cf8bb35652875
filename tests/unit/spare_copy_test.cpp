#include "git_sandbox/journal/gc.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

constexpr auto isolated = TestRepo::Isolated::yes;
/// Each path with its type, mode, count of names and content.
constexpr const char* listing =
    "find . -name .git -prune -o -type d -printf '%p %m\\n' -o -printf '%p %y %m %n %l\\n' | grep -v '^\\. ' | sort;"
    "find . -name .git -prune -o -type f -print | sort | xargs cat";

void fill(const TestRepo& repo)
{
    repo.sh("mkdir -p a/b a/c d empty; for f in top a/one a/b/two a/b/three a/c/four d/five; do echo $f > $f; done;"
            "ln -s one a/link; echo '*.log' > .gitignore; echo log > a/x.log; git add -A; git commit -qm files");
}

std::string seen_by_next_run(TestRepo& repo, const std::string& script)
{
    std::string seen;
    repo.run([&](const Git& git) { seen = output_of({{"sh", "-c", "cd \"$0\"; " + script, git.work_tree}}); },
             isolated);
    return seen;
}

} // namespace

TEST_CASE("an isolated run starts with the user's tree, whatever the one before did to its copy")
{
    const auto* earlier = GENERATE(
        "true", "echo x >> a/b/two; echo new > a/c/new; echo more >> a/x.log", "rm -r a/b empty",
        "cp -p a/one /tmp/$$; echo a/ONE > a/one; touch -r /tmp/$$ a/one; rm /tmp/$$",
        "chmod 700 a/b/two; chmod 500 a/c", "ln a/b/two d/also", "mv a/b swap; mv a/c a/b; mv swap a/c",
        "mv a moved; ln -s moved a", "ln -sf /etc a/link", "rm d/five; mkdir -p d/five/deep; rm -r a/c; touch a/c",
        "mkdir -p a/b/node_modules/x a/c/.git; mkfifo d/pipe");
    const auto* users = GENERATE("true", "echo mine >> d/five; rm a/b/three; mkdir a/c/e; chmod +x top");
    CAPTURE(earlier, users);
    TestRepo repo;
    fill(repo);
    repo.run(earlier, isolated);
    REQUIRE(fs::exists(repo.repository.sandbox_folder() / "spare"));
    repo.sh(users);
    CHECK(seen_by_next_run(repo, listing) == repo.sh(listing));
    CHECK(repo.review(2).files.empty());
}

TEST_CASE("a later isolated run writes only what differs, until gc removes the spare copy")
{
    TestRepo repo;
    fill(repo);
    const std::string written = "stat -c %y a/b/three a/c/four top";
    const auto first = seen_by_next_run(repo, written + "; echo x >> a/b/two; mkdir made");
    CHECK_FALSE(fs::exists(repo.repository.sandbox_folder() / "spare/tree/made"));
    CHECK(seen_by_next_run(repo, written) == first);
    CHECK(seen_by_next_run(repo, written) == first);

    prune_runs(repo.repository, repo.journal, repo.inputs().settings.gc, false);
    CHECK(seen_by_next_run(repo, written) != first);
}

TEST_CASE("a spare copy that is damaged is not used")
{
    const auto* damage = GENERATE("echo x > listing", "rm -r tree", "echo changed > tree/a/one");
    TestRepo repo;
    fill(repo);
    repo.run("true", isolated);
    repo.sh(std::string("cd .git/sandbox/spare; ") + damage);
    CHECK(seen_by_next_run(repo, listing) == repo.sh(listing));
}
