#include "git_sandbox/journal/gc.hpp"
#include "git_sandbox/secrets/merge_by_line.hpp"
#include "git_sandbox/tree/swap.hpp"
#include "test.hpp"
#include "test_repo.hpp"

using namespace git_sandbox;

namespace {

const std::string real_env = "PORT=1\nDB_PASSWORD=Zq81vLx0pTe4\n";

Strings files_of(TestRepo& repo, unsigned id)
{
    Strings paths;
    for (const auto& file : repo.review(id).files)
        paths.push_back(file.path);
    return paths;
}

} // namespace

TEST_CASE("edits go both ways at each step, and the run's change is the agent's alone")
{
    TestRepo repo;
    LiveRun run(repo);
    repo.sh("sed -i s/^1$/mine/ README; echo mine > note; rm -r src");
    run.step("sed -i s/^10$/agents/ README; mkdir lib; echo new > lib/new");
    CHECK(repo.sh("sed -n '1p;$p' README; cat lib/new") == "mine\nagents\nnew\n");
    CHECK(run.sh("sed -n '1p;$p' README; ls") == "mine\nagents\nREADME\nlib\nnote\n");
    repo.sh("sed -i s/^5$/later/ README");
    run.step();
    run.step("echo more >> README");
    const auto id = run.finish();
    CHECK(files_of(repo, id) == Strings{"README", "lib/new"});

    repo.commit(id);
    CHECK(repo.sh("git show HEAD:README | xargs; git status -s") ==
          "1 2 3 4 5 6 7 8 9 agents more\n M README\n D src/a\n?? note\n");
    repo.undo();
    repo.revert(id);
    CHECK(repo.sh("xargs < README; ls") == "mine 2 3 4 later 6 7 8 9 10\nREADME\nnote\n");
}

TEST_CASE("a folder that has long been at rest still shows what is added, edited and removed there")
{
    TestRepo repo;
    LiveRun run(repo);
    run.step("touch src/gone; sleep 2.1");
    run.step();
    run.step("echo edited > src/a");
    CHECK(repo.sh("cat src/a") == "edited\n");
    run.step("rm src/gone; touch src/new");
    CHECK(repo.sh("ls src") == "a\nnew\n");
}

TEST_CASE("a pipe that an earlier run left in the copy is gone from the next")
{
    TestRepo repo;
    {
        LiveRun run(repo);
        run.step("mkfifo pipe src/pipe; rm README; mkfifo README");
        repo.revert(run.finish());
    }
    const LiveRun next(repo);
    CHECK(next.sh("find . -type p; head -1 README") == "1\n");
}

TEST_CASE("a file from before 1970 goes in with its time")
{
    TestRepo repo;
    output_of({{"touch", "-d", "@-1.25", repo.root() / "README"}});
    CHECK(LiveRun(repo).sh("date -r README +%s.%N") == "-2.750000000\n");
}

TEST_CASE("on a conflict the user's file stays, and the agent's is held")
{
    TestRepo repo;
    LiveRun run(repo);
    repo.sh("sed -i s/^1$/mine/ README");
    run.step("sed -i s/^1$/agents/ README; touch other");
    CHECK(run.held() == Strings{"README conflict"});
    CHECK(repo.sh("head -1 README; ls other") + run.sh("head -1 README") == "mine\nother\nagents\n");
    SECTION("until the agent takes the user's line")
    {
        run.step("sed -i s/^agents$/mine/ README");
        CHECK(run.held().empty());
    }
    SECTION("or the user resolves it")
    {
        const auto id = run.finish();
        CHECK(contains(refusal_of([&] { repo.keep(id); }), "conflicts with later edits to README"));
        repo.keep(id, OnConflict::mark);
        CHECK(repo.read("README").starts_with("<<<<<<< yours\nmine\n"));
    }
    SECTION("or reverts the run")
    {
        repo.revert(run.finish());
        CHECK(repo.sh("head -1 README; ls") == "mine\nREADME\nsrc\n");
    }
}

TEST_CASE("the user's edit to the agent's own lines is in no commit of the run's, and stops its revert")
{
    TestRepo repo;
    LiveRun run(repo);
    run.step("seq 10 > new");
    repo.sh("sed -i s/^1$/mine/ new");
    run.step();
    run.step("sed -i s/^10$/agents/ new");
    const auto id = run.finish();
    CHECK(contains(refusal_of([&] { repo.revert(id); }), "conflicts with later edits to new"));
    repo.commit(id);
    CHECK(repo.sh("git show HEAD:new | sed -n '1p;$p'; sed -n '1p;$p' new") == "1\nagents\nmine\nagents\n");
}

TEST_CASE("what the user takes back by hand is no longer the run's, unless they put it back")
{
    TestRepo repo;
    LiveRun run(repo);
    run.step("echo agents | tee -a README >> src/a");
    repo.sh("git stash -q");
    run.step();
    CHECK(run.read("src/a") == "a\n");
    repo.sh("git stash pop -q; git checkout -q README");
    run.step();
    CHECK(files_of(repo, run.finish()) == Strings{"src/a"});
}

TEST_CASE("what would run on the host is held until a decision brings it out")
{
    TestRepo repo;
    repo.sh("echo '{}' > package.json; echo data > app.db");
    const auto start = repo.picture();
    LiveRun run(repo);
    run.step(R"(echo '{"name": "fine"}' > package.json)");
    repo.sh("git config core.hooksPath hooks");
    run.step(
        R"(mkdir hooks; echo evil | tee .envrc > hooks/post-index-change; ln -s /etc out-link; rm app.db; echo ok > fine
        echo '{"name": "fine", "scripts": {"postinstall": "evil"}}' > package.json)");
    const Strings held{".envrc runs-on-host", "app.db ignored", "hooks/post-index-change runs-on-host",
                       "out-link serious", "package.json runs-on-host"};
    CHECK(run.held() == held);
    CHECK(repo.sh("ls -A; cat package.json") ==
          ".git\n.gitignore\nREADME\napp.db\nfine\npackage.json\nsrc\n{\"name\": \"fine\"}\n");
    auto id = run.id();
    SECTION("apply, while it is live")
    {
        repo.apply(id);
        run.step("echo worse >> .envrc");
        CHECK((repo.read(".envrc") == "evil\n" && run.held() == Strings{".envrc runs-on-host"}));
        run.finish();
    }
    SECTION("keep")
    {
        run.finish();
        CHECK(has(repo.findings(id), "ignored-file/lost app.db"));
        repo.keep(id);
        CHECK(repo.sh("cat .envrc hooks/*; test ! -e app.db") == "evil\nevil\n");
        repo.undo();
        CHECK((repo.held(id) == held && repo.read(".envrc") == "(missing)"));
    }
    SECTION("a pick")
    {
        run.finish();
        repo.revert(id, {"package.json", ".envrc"});
        CHECK((repo.read("package.json") == "{}\n" && repo.held(id).size() == 3));
        repo.keep(id);
        CHECK(repo.read(".envrc") == "(missing)");
    }
    repo.revert(id);
    CHECK(repo.picture() == start);
}

TEST_CASE("links that lead out only together, and a bare repository made piece by piece, are stopped at the last piece")
{
    TestRepo repo;
    LiveRun run(repo);
    run.step("ln -s here/.. up; mkdir bare; echo 'ref: refs/heads/x' > bare/HEAD");
    run.step("ln -s . here; mkdir bare/objects bare/refs; touch bare/config bare/objects/x bare/refs/x");
    CHECK(run.held() == Strings{"here serious"});
    CHECK(repo.sh("test ! -e here && test ! -e bare/HEAD && echo safe") == "safe\n");
}

TEST_CASE("a secret that the user saves or makes during a run goes in masked")
{
    TestRepo repo;
    repo.sh("printf '" + real_env + "' > .env");
    LiveRun run(repo);
    repo.sh(
        "printf 'PORT=2\\nDB_PASSWORD=Hm72kWq9sRu1\\n' > new; mv new .env; echo API_PASSWORD=Nb35cYd6Fg47 > .env.local\n"
        "echo 'key = AKIA''Q7ZW3RT5YB2NC6HD' >> README");
    run.step();
    CHECK(run.sh("cat .env .env.local; tail -1 README; git add -A; git status -s") ==
          "PORT=2\nDB_PASSWORD=maskedmasked\nAPI_PASSWORD=maskedmasked\n10\n");
    CHECK(repo.findings(run.finish()) == Strings{"left-out README"});
}

TEST_CASE("the agent's line is merged into the real file, which it can neither move nor delete")
{
    TestRepo repo;
    repo.sh("mkdir api; printf '" + real_env + "' | tee api/.env > .env");
    LiveRun run(repo);
    run.step("echo NEW=1 >> .env; mv api moved");
    repo.sh("sed -i s/PORT=1/PORT=2/ .env");
    run.step();
    CHECK((run.read(".env") == "PORT=2\nDB_PASSWORD=maskedmasked\nNEW=1\n" && run.held() == Strings{".env masked"}));
    const auto id = run.finish();
    repo.keep(id);
    CHECK(repo.sh("cat .env api/.env; ls -A moved") == "PORT=2\nDB_PASSWORD=Zq81vLx0pTe4\nNEW=1\n" + real_env);
    SECTION("whole")
    {
        repo.revert(id);
    }
    SECTION("by path")
    {
        repo.revert(id, {".env"});
    }
    CHECK(repo.read(".env") == "PORT=2\nDB_PASSWORD=Zq81vLx0pTe4\n");
}

TEST_CASE("a merge by line puts no real value on the agent's line, and loses none")
{
    const auto merged = [](const char* edited, const char* real = "A=1\nURL=db://u:real@here\nB=2\n") {
        const auto result = merge_by_line("A=1\nURL=db://u:mask@here\nB=2\n", edited, real);
        return result.text + (result.is_partial ? "(partial)" : "");
    };
    CHECK(merged("A=9\nURL=db://u:mask@here\nNEW=mask\nB=2\n") == "A=9\nURL=db://u:real@here\nNEW=mask\nB=2\n");
    CHECK(merged("A=1\nURL=db://u:mask@evil\nB=2\nC=3\n") == "A=1\nURL=db://u:real@here\nB=2\nC=3\n(partial)");
    CHECK(merged("A=1\nB=2\n") == "A=1\nURL=db://u:real@here\nB=2\n(partial)");
    CHECK(merged("A=1\nURL=db://u:mask@here\nB=2\nexport URL = x\n") == "A=1\nURL=db://u:real@here\nB=2\n(partial)");
    CHECK(merged("A=1\nURL=db://u:mask@here\nB=2\nC=3", "A=1\r\nURL=db://u:real@here\r\nB=2") ==
          "A=1\r\nURL=db://u:real@here\r\nB=2\r\nC=3\r\n");
    CHECK(merged("A=1\nURL=db://u:mask@here\n", "Z=0\nA=1\nURL=db://u:real@here\nB=2\n") ==
          "Z=0\nA=1\nURL=db://u:real@here\n");
}

TEST_CASE("the user's commits become the agent's branch, or a ref beside it where the agent has its own")
{
    TestRepo repo;
    LiveRun run(repo);
    run.step("echo agents > work");
    repo.sh("echo mine >> README; git commit -qam mine");
    run.step();
    CHECK(run.sh("git log --format=%s; git status -s; git add -A; git commit -qm agents") == "mine\nstart\n?? work\n");
    repo.sh("echo more >> src/a; git commit -qam more");
    run.step();
    CHECK(run.sh("git log -1 --format=%s; git log -1 --format=%s user/main; cat src/a") == "agents\nmore\na\nmore\n");
    const auto id = run.finish();
    CHECK(files_of(repo, id) == Strings{"work"});
    CHECK(repo.journal.find(id)->events().histories.at(0).commits.size() == 1);
    repo.commit(id, {.rebase = true});
    CHECK(repo.sh("git log --format=%s; git status -s") == "agents\nmore\nmine\nstart\n");
    repo.revert(id);
    CHECK(repo.sh("git log --format=%s; git status -s") == "more\nmine\nstart\n");
}

TEST_CASE("the exchange waits while either side has other history")
{
    TestRepo repo;
    repo.sh("git checkout -qb other; echo theirs > theirs; git add -A; git commit -qm other; git checkout -q main");
    LiveRun run(repo);
    run.step("git checkout -q other");
    CHECK((run.held() == Strings{"theirs agents-history"} && repo.read("theirs") == "(missing)"));
    run.step("git checkout -q main; git checkout -qb feature; echo 1 > one");
    CHECK((run.held().empty() && repo.read("one") == "1\n"));

    repo.sh("git checkout -q other");
    run.step("echo 2 > two");
    CHECK((run.held() == Strings{"two users-history"} && run.read("theirs") == "(missing)"));
    SECTION("and goes on when they are back")
    {
        repo.sh("git checkout -q main");
        run.step();
        CHECK(repo.sh("ls") == "README\none\nsrc\ntwo\n");
    }
    SECTION("and a revert leaves that branch's files")
    {
        repo.revert(run.finish());
        CHECK(repo.sh("ls; git status -s") == "README\nsrc\ntheirs\n");
    }
}

TEST_CASE("two runs are live in one tree, and each answers for its own work")
{
    TestRepo repo;
    LiveRun first(repo);
    LiveRun second(repo);
    first.step("sed -i s/^1$/first/ README");
    second.step("sed -i s/^10$/second/ README");
    first.step();
    CHECK(first.read("README") + second.read("README") == repo.read("README") + repo.read("README"));
    repo.revert(first.finish());
    second.step();
    CHECK(second.sh("sed -n '1p;$p' README") == "1\nsecond\n");
    repo.commit(second.finish());
    CHECK(repo.sh("git show --format= --numstat; git status -s") == "1\t1\tREADME\n");
}

TEST_CASE("dependencies and build output last in the copy, and all else of an earlier run goes")
{
    TestRepo repo;
    repo.sh("echo node_modules >> .gitignore; mkdir node_modules dist; echo host | tee node_modules/a dist/a > dist/b");
    const auto start = repo.picture();
    repo.revert(repo.run("echo agent | tee node_modules/a dist/a stray .git/hooks/pre-commit .git/junk >> README"));
    CHECK(repo.picture() == start);
    CHECK(repo.journal.find(1)->events().built == std::vector<std::pair<std::string, std::size_t>>{{"dist", 1}});
    repo.sh("sleep 0.02; echo again | tee node_modules/a > dist/b");
    repo.run([&](const Git&) {
        CHECK(
            repo.live().sh(
                "cat node_modules/a dist/* .git/hooks/pre-commit; ls stray .git/junk 2> /dev/null || tail -1 README") ==
            "agent\nagent\nagain\nagent\n10\n");
        // So `make` builds it again.
        repo.live().sh("test README -nt dist/a");
    });
    repo.run(
        [&](const Git&) {
            CHECK(repo.live().sh("cat node_modules/a; echo apart > node_modules/a; touch work") == "agent\n");
        },
        Isolated::yes);
    repo.run([&](const Git&) { CHECK(repo.live().read("node_modules/a") == "agent\n"); });
    CHECK(prune_copies(repo.repository, repo.journal, INT64_MAX).size() == 1);
    CHECK(Copy::still_has_work_of(repo.repository, repo.journal.find(4).value()));
}

TEST_CASE("a second copy takes only what differs, and nothing of a reverted run stays in it")
{
    TestRepo repo;
    repo.sh("echo node_modules >> .gitignore");
    repo.run(R"(mkdir node_modules; cd node_modules; mkdir a b empty locked; echo a > a/f; echo b > b/f
        echo 1 | tee same edited gone mode moved-on locked/f > type; ln -s same link; chmod 555 locked
        touch -d 1985-10-26 a/f b/f edited)");
    const std::string describe = R"(cd node_modules; find . -printf '%p %y %m %T@ %l\n' | sort; grep -r . . | sort)";
    const auto isolated = [&](const std::string& script) {
        std::string output;
        repo.revert(repo.run([&](const Git&) { output = repo.live().sh("touch work; " + script); }, Isolated::yes));
        return output;
    };
    const auto usual = [&](const std::string& script) {
        std::string output;
        repo.run([&](const Git&) { output = repo.live().sh(script); });
        return output;
    };
    const std::string identify = "stat -c '%i %z %h' node_modules/same";
    const auto identity = isolated(identify);
    CHECK(identity.ends_with(" 1\n"));
    CHECK(isolated(describe) == usual(describe));

    isolated(R"(mkdir dist; echo x > dist/out; cd node_modules; mv a c; mv b a; mv c b; rm gone type link; chmod +x mode
        echo 2 > edited; touch -d 1985-10-26 edited; mkdir type new; ln -s gone link; mkfifo pipe
        rmdir empty; ln -s .. empty; chmod 755 locked; echo 2 > locked/f; chmod 0 locked new)");
    usual("cd node_modules; echo 2 > moved-on; echo 2 > added");
    CHECK(isolated("test ! -e dist; " + describe) == usual(describe));
    CHECK(isolated(identify) == identity);
}

TEST_CASE("build output from another copy is older than a file that it was not built from")
{
    TestRepo repo;
    repo.revert(repo.run("touch work", Isolated::yes));
    repo.revert(repo.run("echo agent >> README; sleep 0.02; mkdir dist; cp README dist/out"));
    repo.run([&](const Git&) { CHECK(repo.live().sh("find README src/a -newer dist/out") == "README\n"); },
             Isolated::yes);
}

TEST_CASE("data past the limit is lent, and no command inside can harm it")
{
    TestRepo repo({{"", "snapshot.ignored_limit", "100"}});
    repo.sh("seq 1000 > big.db");
    const auto start = repo.picture();
    const auto id = repo.run([&](const Git&) {
        CHECK(repo.live().sh("tail -1 big.db; stat -c %a big.db; git clean -xfdq") == "1000\n444\n");
    });
    CHECK(repo.findings(id) == Strings{"left-inside/lent big.db"});
    CHECK(repo.picture() == start);
    repo.run([&](const Git&) { CHECK(repo.live().sh("tail -1 big.db") == "1000\n"); });
}

TEST_CASE("files come out with the user's umask, and with no setuid bit")
{
    TestRepo repo;
    repo.sh("chmod 640 README");
    repo.run(
        "echo x | tee open tool private >> README; chmod 666 open README; chmod 4777 tool; chmod 600 private; chmod +x src/a");
    CHECK(repo.sh("stat -c %a open tool private README") ==
          fmt::format("{:o}\n{:o}\n600\n640\n", 0666U & ~users_umask(), 0777U & ~users_umask()));
    CHECK(repo.sh("git diff --summary") == " mode change 100644 => 100755 src/a\n");
}

TEST_CASE("after a crash the result comes from the copy, and a lost copy is no deletion")
{
    TestRepo repo;
    LiveRun run(repo);
    repo.sh("echo mine > note");
    run.step("echo 1 > one; echo 2 > two");
    run.sh("rm two src/a; echo 3 > three");
    SECTION("the copy is there")
    {
        CHECK(files_of(repo, run.crash_and_recover()) == Strings{"one", "src/a", "three"});
        CHECK(repo.sh("ls . src") == ".:\nREADME\nnote\none\nsrc\nthree\n\nsrc:\n");
    }
    SECTION("the copy is empty")
    {
        run.sh("rm -rf ./* .git .gitignore");
        CHECK(files_of(repo, run.crash_and_recover()) == Strings{"one", "two"});
        CHECK(repo.sh("git status -s") == "?? note\n?? one\n?? two\n");
    }
}

TEST_CASE("a save that races the swap is not lost")
{
    TestRepo repo;
    auto listed = Mover(repo.repository, repo.root()).find({.path = "README"}).value();
    // As after a write in the same tick of the clock, only the content tells.
    listed.id = ObjectId::of("blob", "what was listed");
    const auto start = repo.picture();
    const auto kept = repo.repository.sandbox_folder() / "kept";
    for (const auto& after : {Side(repo.repository.with_content(listed, "agent's")), Side()})
        CHECK(swap_into_tree(repo.repository, {{listed, after}}, kept / (after ? "1" : "2")) ==
              std::set<std::string>{"README"});
    CHECK(swap_into_tree(repo.repository, {{std::nullopt, repo.repository.with_content(listed, "new")}}, kept / "3")
              .size() == 1);
    CHECK(repo.picture() == start);
}

TEST_CASE("gc keeps decided runs within a size, and the latest in any case")
{
    TestRepo repo;
    for (const auto* letter : {"a", "b", "c"})
        repo.keep(repo.run(fmt::format("yes {} | head -c 300000 > x.log", letter)));
    const auto pruned = [&](std::uint64_t size) {
        return prune_runs(repo.repository, repo.journal, {9, 9, size}, true).runs;
    };
    CHECK(pruned(UINT64_MAX).empty());
    CHECK(has(pruned(1'000'000), 1U));
    CHECK_FALSE(has(pruned(1'000'000), 5U));
    CHECK(pruned(1) == std::vector<unsigned>{4, 3, 2, 1});
}

TEST_CASE("the user's new file takes the place of an empty folder of the agent's, and a conflict stays listed")
{
    TestRepo repo;
    repo.run([&](const Git& git) {
        repo.sh("echo user > README");
        repo.step("mkdir a; echo agent > README");
        repo.sh("echo mine > a");
        repo.step("true");
        CHECK(read_file(git.work_tree / "a") == "mine\n");
        CHECK(repo.held(1).size() == 1);
        CHECK(repo.live().run.held().back().reason == Hold::conflict);
    });
}
