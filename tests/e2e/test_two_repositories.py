"""`--with`: one run in an app and in the library that it uses."""

import copy

import pytest
from mock_model import MockModel
from samples import token
from setups import wait_until
from terminal import Terminal
from test_agents import ONE_SHOT, key_for

WITH = ["--with", "../lib"]
BOTH = "echo 'module.exports = 2' > ../lib/index.js; echo app > new.txt"


def add_library(app):
    lib = copy.copy(app)
    lib.path = app.make_folder(app.top / "lib")
    lib.host("git init -q")
    lib.commit({"package.json": {"name": "mylib"}, "index.js": "module.exports = 1\n", ".gitignore": ".env\n"})
    app.commit({"package.json": {"dependencies": {"mylib": "file:../lib"}}, ".gitignore": "node_modules\n"})
    app.host("mkdir node_modules; ln -s ../../lib node_modules/mylib")
    return lib


@pytest.fixture
def lib(repo):
    library = add_library(repo)
    yield library
    library.sandbox("volumes", "reset", "--yes", status=None)


def test_the_agent_edits_both_and_commit_revert_and_undo_take_both(each_setup):
    app, lib = each_setup, add_library(each_setup)
    assert "package.json points to ../lib, which the agent does not have: `--with ../lib` adds it" in app.run("true").stderr
    before = app.state(), lib.state()
    result = app.run(BOTH, *WITH, "--test", """test "$(node -p 'require("mylib")')" = 2""")
    assert "points to" not in result.stderr and "In ../lib" in result.stderr and "index.js" in result.stderr and "passed" in result.stderr
    assert "+++ b/new.txt" in (patch := app.sandbox("diff").stdout) and "+++ b/../lib/index.js" in patch
    assert [(part["path"], part["id"], len(part["files"])) for part in app.json("show")["with"]] == [("../lib", 2, 1)]

    app.sandbox("commit", "-m", "both")
    committed = app.state(), lib.state()
    assert [one.host("git show --format=%s --name-only").split() for one in (app, lib)] == [["both", "new.txt"], ["both", "index.js"]]
    lib.sandbox("revert", "--yes")
    assert (app.state(), lib.state()) == before
    app.sandbox("undo")
    assert (app.state(), lib.state()) == committed
    lib.sandbox("volumes", "reset", "--yes")


def test_the_other_repository_has_the_same_masks_gate_and_exchange(repo, lib):
    ours, theirs = token(), "a-value-of-the-app-" + token()[-20:]
    lib.write(".env", f"KEY={ours}\n").write("notes.log", f"saw {theirs}\n").host("echo '*.log' >> .git/info/exclude")
    repo.write(".env", f"API_SECRET={theirs}\n").write("debug.log", f"saw {ours}\n").host("printf '.env\n*.log\n' >> .git/info/exclude")
    process = repo.start(
        "echo 'export A=1' > ../lib/.envrc; echo live > ../lib/live.txt",
        *WITH,
        then="until [ -e ../lib/users.txt ]; do sleep 0.1; done; cat .env debug.log ../lib/.env ../lib/notes.log",
    )
    wait_until(lambda: lib.exists("live.txt"))
    lib.write("users.txt", "mine")
    assert [file["path"] for file in repo.json("status")["held"]] == ["../lib/.envrc"] and not lib.exists(".envrc")
    assert "was started in" in lib.sandbox("stop", status=1).stderr
    seen, told = process.communicate()
    assert seen.count("saw ") == 2 and ours not in seen and theirs not in seen and "needs a look" in told and not lib.exists(".envrc")
    repo.sandbox("revert", "--yes")
    assert lib.status() == "?? users.txt\n"


@pytest.mark.parametrize("failing", ["app", "lib"])
def test_a_decision_that_fails_in_one_changes_neither(repo, lib, failing):
    one = lib if failing == "lib" else repo
    repo.run(BOTH, *WITH)
    one.write(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n", 0o755)
    before = repo.state(), lib.state()
    assert "hook failed" in repo.sandbox("commit", "-m", "both", status=1).stderr and (repo.state(), lib.state()) == before
    one.write("index.js" if one is lib else "new.txt", "the user's\n")
    before = repo.state(), lib.state()
    assert "conflicts" in repo.sandbox("revert", "--yes", status=1).stderr and (repo.state(), lib.state()) == before


def test_a_commit_that_is_killed_at_any_moment_is_in_both_or_in_neither(repo, lib):
    repo.run(BOTH, *WITH)
    outcomes = set()
    for call in ["syncfs", "fsync"]:
        for count in range(1, 30):
            killed = repo.execute(
                ["strace", "-o", "/dev/null", "-e", f"inject={call}:signal=KILL:when={count}", "git-sandbox", "commit", "-m", "both"],
                status=None,
                env={"LSAN_OPTIONS": "detect_leaks=0"},
            )
            states = [repo.json("show", 1)["state"], lib.json("show", 1)["state"], *(one.host("git log -1 --format=%s").strip() for one in (repo, lib))]
            assert states in (["kept", "kept", "start", "start"], ["committed", "committed", "both", "both"])
            outcomes.add((killed.returncode != 0, states[0]))
            if states[0] == "committed":
                repo.sandbox("undo")
            if killed.returncode == 0:
                break
    assert outcomes == {(True, "kept"), (True, "committed"), (False, "committed")}


def test_a_killed_run_is_finished_in_both(repo, lib):
    process = repo.start(BOTH, *WITH, "--isolate")
    process.kill()
    process.wait()
    assert "index.js" in repo.sandbox("show").stdout and lib.status() == ""
    repo.run("test $(node -p 'require(\"mylib\")') = 2; echo later > ../lib/later.txt", "--from", 1)
    repo.sandbox("apply")
    assert (repo.status(), lib.status()) == ("?? new.txt\n", " M index.js\n?? later.txt\n")


def test_changes_in_the_other_alone_get_the_menu_and_add_dir_means_the_same(repo, lib):
    with MockModel("echo 'module.exports = 2' > ../lib/index.js") as model:
        with Terminal(repo, "GIT_EDITOR=true git sandbox claude --add-dir ../lib -p go", key_for("claude", model)) as terminal:
            terminal.expect("[c]ommit").press("c").expect("../lib: Committed 1 file").expect("[ended with 0]")
    assert lib.status() == "" and f"You can work on these repositories too, in the same way: {lib.path}" in model.requests[-1].body.decode()


@pytest.mark.parametrize("agent", ONE_SHOT)
def test_an_agent_takes_its_prompt_beside_the_other_repository(repo, lib, agent):
    with MockModel(BOTH) as model:
        repo.sandbox(*WITH, agent, *ONE_SHOT[agent], env=key_for(agent, model))
    assert lib.status() == " M index.js\n" and "reached 127.0.0.1" in lib.sandbox("show").stdout and repo.sandbox("show").stdout.count("reached") == 1


def test_a_push_from_a_branch_of_the_app_does_not_push_the_librarys_default_branch(repo, lib):
    for one in (repo, lib):
        one.host("git clone -q --bare . $PWD.git; git remote add origin $PWD.git")
    repo.run(BOTH, *WITH)
    repo.host("git switch -q -c fix")
    assert "../lib is on its default branch" in repo.sandbox("commit", "-m", "both", "--push", status=1).stderr
    lib.host("git switch -q -c fix")
    assert [one["path"] for one in repo.json("commit", "-m", "both", "--push")["pushed"]] == ["../lib", "."]
    assert [one.host("git -C $PWD.git log --format=%s main..fix") for one in (repo, lib)] == ["both\n"] * 2


def test_a_symlink_that_leads_outside_is_named_with_what_would_add_it(repo, lib):
    repo.make_folder(repo.top / "data")
    repo.commit({"package.json": {}}).host("mkdir src; ln -s ../../lib/index.js src/shared.js; ln -s ../data data; ln -s /usr/share system")
    told = [line.split(None, 1)[1] for line in repo.run("true", cwd="src").stderr.splitlines() if line.startswith("  outside")]
    assert told == [
        "data points to ../../data, which the agent does not have: run.mounts lets it read that",
        "src/shared.js points to ../../lib, which the agent does not have: `--with ../../lib` adds it",
    ]
    repo.run("test -f shared.js", "--with", "../../lib", cwd="src")


def test_only_the_user_adds_a_repository(repo, lib):
    repo.configure({"run.with": '["../lib", "../absent"]'})
    assert repo.run("cat ../lib/index.js").stdout == "module.exports = 1\n"
    assert "needs a git repository" in repo.run("true", "--with", "../absent", status=125).stderr
    repo.write(".git-sandbox.toml", 'run.with = ["../lib"]')
    assert "no repository can set it" in repo.run("true", status=125).stderr
