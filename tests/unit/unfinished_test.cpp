#include "kill_switch.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

/// `other` and `main` conflict in README and in src/a, one commit each, and each has a file of its own.
constexpr const char* diverged = R"(git checkout -qb other
    sed -i 1s/.*/theirs/ README; echo t > theirs; git add -A; git commit -qm theirs --author 'O <o@example.test>'
    echo theirs > src/a; git commit -qam second
    git checkout -q main; sed -i 1s/.*/ours/ README; echo ours > src/a; echo o > ours; git add -A; git commit -qm ours
    echo mine > notes
)";
constexpr const char* resolve =
    R"(for file in $(git diff --name-only --diff-filter=U); do echo both > $file; git add $file; done
)";

/// With the index's stages, and git's own account of where it stands.
std::string state_of(const TestRepo& repo)
{
    return repo.sh(
        "git status --long; git ls-files -s; git for-each-ref refs/heads; tail -n +1 README src/a [not]*; "
        "cd .git; find . -type f | grep -E 'rebase-|sequencer|MERGE_|[A-Z]_HEAD' | grep -v ORIG | sort | xargs -r tail -v");
}

} // namespace

TEST_CASE("the agent finishes what the user began, and revert goes back to the conflict")
{
    const auto [command, subjects] = GENERATE(table<std::string, std::string>({
        {"merge other", "Merge branch 'other'\nours\nstart\n"},
        {"cherry-pick other~", "theirs\nours\nstart\n"},
        {"cherry-pick other~ other", "second\ntheirs\nours\nstart\n"},
        {"rebase other", "ours\nsecond\ntheirs\nstart\n"},
        {"rebase --apply other", "ours\nsecond\ntheirs\nstart\n"},
    }));
    const auto isolated = GENERATE(TestRepo::Isolated::no, TestRepo::Isolated::yes);
    const bool commits = GENERATE(false, true);
    CAPTURE(command, isolated, commits);
    TestRepo repo;
    repo.sh(fmt::format("{}git {} || true", diverged, command));
    const auto before = state_of(repo);
    const auto id = repo.run(fmt::format("until {}GIT_EDITOR=true git {} --continue; do test $((n += 1)) -lt 3; done",
                                         resolve, cut(command, " ").first),
                             isolated);
    CHECK(repo.findings(id).empty());
    if (commits)
        repo.commit(id);
    else
        repo.keep(id);
    CHECK(repo.sh("git status --short --branch; git log --first-parent --format=%s") ==
          "## main\n?? notes\n" + subjects);
    CHECK(repo.sh("git status | grep -c 'currently\\|progress\\|merging' || true; git ls-files") ==
          "0\n.gitignore\nREADME\nours\nsrc/a\ntheirs\n");

    const auto decided = state_of(repo);
    repo.revert(id);
    CHECK(state_of(repo) == before);
    repo.undo();
    CHECK(state_of(repo) == decided);
}

TEST_CASE("commit concludes a merge or a cherry-pick whose conflicts the agent only resolved")
{
    const auto [command, commit] = GENERATE(table<std::string, std::string>(
        {{"merge other", "T: Merge branch 'other'\n3\n"}, {"cherry-pick other~", "O: theirs\n2\n"}}));
    const bool keeps_first = GENERATE(false, true);
    TestRepo repo;
    repo.sh(fmt::format("{}git {} || true; echo mine >> ours", diverged, command));
    const auto before = state_of(repo);
    const auto id = repo.run(fmt::format("{}echo new > added", resolve));
    if (keeps_first)
        repo.keep(id);
    repo.commit(id);
    CHECK(repo.sh("git log -1 --format='%an: %s'; git rev-list --parents -1 HEAD | wc -w") == commit);
    CHECK(
        repo.sh(
            "git status --short; git show HEAD:README HEAD:theirs HEAD:added; ls .git | grep -c 'MERGE\\|PICK' || true") ==
        " M ours\n?? notes\nboth\nt\nnew\n0\n");
    repo.revert(id);
    CHECK(state_of(repo) == before);
}

TEST_CASE("keep stages what the agent resolved, and leaves the rest of a rebase to the user")
{
    TestRepo repo;
    repo.sh(fmt::format("{}git rebase other || true", diverged));
    const auto before = state_of(repo);
    const auto id = repo.run("echo both > README; echo more >> src/a");
    CHECK(contains(refusal_of([&] { repo.commit(id); }), "still under way"));
    CHECK(repo.keep(id).unfinished.conflicts.size() == 1);
    CHECK(repo.sh("git status --short") == "M  README\nA  ours\nUU src/a\n?? notes\n");
    repo.revert(id);
    CHECK(state_of(repo) == before);
}

TEST_CASE("a commit with conflict markers is refused")
{
    TestRepo repo;
    repo.sh(fmt::format("{}git merge other || true", diverged));
    const auto id = repo.run("echo both > README; echo more >> src/a");
    CHECK(refusal_of([&] { repo.commit(id); }) == "these are still in conflict: src/a");
}

TEST_CASE("the agent's list of rebase steps never reaches the host")
{
    TestRepo repo;
    repo.sh(fmt::format("{}git checkout -q other; git rebase main || true", diverged));
    const auto before = state_of(repo);
    const auto id = repo.run(fmt::format(
        "{}GIT_EDITOR=true git rebase --continue || echo 'exec touch ran' >> .git/rebase-merge/git-rebase-todo",
        resolve));
    CHECK(contains(refusal_of([&] { repo.keep(id); }), "at a later step"));
    CHECK(contains(refusal_of([&] { repo.commit(id); }), "at a later step"));
    repo.revert(id);
    CHECK(state_of(repo) == before);
}

TEST_CASE("a merge that the agent gives up is given up on keep")
{
    TestRepo repo;
    repo.sh(fmt::format("{}git merge other || true", diverged));
    const auto before = state_of(repo);
    const auto id = repo.run("git status > /dev/null; git merge --abort");
    repo.keep(id);
    CHECK(repo.sh("git status --short; test ! -e .git/MERGE_HEAD") == "?? notes\n");
    repo.revert(id);
    CHECK(state_of(repo) == before);
}

TEST_CASE("the user's own work stays out of a merge commit that took it along")
{
    TestRepo repo;
    repo.sh(fmt::format("{}git merge other || true; echo mine >> ours", diverged));
    const auto id = repo.run(fmt::format("{}git add -A; git commit -q --no-edit; echo later > later", resolve));
    repo.commit(id);
    CHECK(repo.sh("git status --short; git ls-tree -r --name-only HEAD; git rev-list --parents -1 HEAD^ | wc -w") ==
          " M ours\n?? notes\n.gitignore\nREADME\nlater\nours\nsrc/a\ntheirs\n3\n");
}

TEST_CASE("a merge that began after the run still stands in the way of its revert")
{
    TestRepo repo;
    repo.sh(diverged);
    const auto id = repo.run("echo new > added");
    repo.sh("git merge other || true");
    CHECK(refusal_of([&] { repo.revert(id); }) == "a merge is under way");
}

TEST_CASE("a kill while a rebase is concluded, or brought back, leaves it as it was")
{
    TestRepo repo;
    repo.sh(fmt::format("{}git rebase other || true", diverged));
    const auto id = repo.run(fmt::format("{}GIT_EDITOR=true git rebase --continue", resolve));
    for (const auto& decide : std::vector<std::function<void()>>{[&] { repo.keep(id); }, [&] { repo.revert(id); }}) {
        const auto before = state_of(repo);
        std::size_t step = 0;
        for (; kill_at_step(step, true, decide); ++step) {
            roll_back_abandoned(repo.repository, repo.journal, repo.nobody);
            REQUIRE(state_of(repo) == before);
        }
        CHECK(step > 4);
        CHECK(state_of(repo) != before);
    }
}

TEST_CASE("a snapshot in a merge, and one with a conflict from the stash, can be reverted")
{
    TestRepo repo;
    repo.sh(diverged);
    repo.sh(GENERATE("git merge other || true", "git rebase other || true",
                     "echo stashed > src/a; git stash -q; git checkout -q other; git stash apply || true"));
    const auto before = state_of(repo);
    const auto id = repo.snapshot();
    repo.sh(fmt::format("{}GIT_EDITOR=true git rebase --continue || git commit -qm done", resolve));
    repo.revert(id);
    CHECK(state_of(repo) == before);
}

TEST_CASE("the user's autostash comes back uncommitted")
{
    TestRepo repo;
    repo.sh(fmt::format("{}echo mine >> .gitignore; git rebase --autostash other || true", diverged));
    const auto id = repo.run(fmt::format("{}GIT_EDITOR=true git rebase --continue", resolve));
    CHECK(repo.commit(id).commit);
    CHECK(repo.sh("git status --short --branch; git log -1 --format=%s") == "## main\n M .gitignore\n?? notes\nours\n");
}
