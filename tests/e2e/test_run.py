"""The straight line, and the decisions at its end."""

import pytest
from servers import Server
from terminal import Terminal

EDIT_TOP = "sed -i s/one/ONE/ README.md"
EDIT_BOTTOM = "sed -i s/ten/TEN/ README.md"


def test_the_review_shows_the_agents_changes_alone(repo):
    repo.write("mine.txt", "mine").host(EDIT_TOP)
    result = repo.run(f"{EDIT_BOTTOM}; echo new > new.txt")
    assert "2 uncommitted changes of yours" in result.stderr and "mine.txt" not in result.stderr
    assert [(file["path"], file["change"], file["added"]) for file in repo.json("show")["files"]] == [("README.md", "modified", 1), ("new.txt", "added", 1)]
    patch = repo.sandbox("diff").stdout
    assert "+TEN" in patch and "+ONE" not in patch
    assert repo.sandbox("diff", "1", "--name-only", "--", "new.txt").stdout == "new.txt\n"
    assert (
        repo.host("git show refs/sandbox/1/before:mine.txt; git diff --name-only refs/sandbox/1/before refs/sandbox/1/after; git fsck --no-dangling")
        == "mineREADME.md\nnew.txt\n"
    )


def test_a_snapshot_changes_nothing_and_needs_no_identity(plain):
    plain.commit({"a": "1"}).write("a", "2").host("git add a; rm ~/.gitconfig; cp .git/index ../index")
    before = plain.write("a", "3").state()
    plain.sandbox("snapshot")
    assert plain.state() == before and plain.host("cmp .git/index ../index; git stash list") == ""
    assert plain.host("git show refs/sandbox/1/before:a refs/sandbox/1/before-index:a") == "32"


def test_commit_leaves_the_users_work_uncommitted_and_staged_as_it_was(repo):
    repo.write("mine.txt", "mine").host(f"{EDIT_TOP}; git add README.md")
    repo.run(f"{EDIT_BOTTOM}; echo new > new.txt")
    repo.sandbox("commit", "-m", "$(touch x) `y`")
    assert repo.host("git log -1 --format='%an|%s'; git show HEAD:README.md | sed -n '1p;$p'") == "Test User|$(touch x) `y`\none\nTEN\n"
    assert repo.status() == "M  README.md\n?? mine.txt\n"


def test_changes_that_cannot_be_separated_need_consent(repo):
    repo.host(EDIT_TOP)
    repo.run("sed -i s/ONE/UNO/ README.md")
    assert "cannot be separated from other edits in README.md" in repo.sandbox("commit", "-m", "x", status=1).stderr
    repo.sandbox("commit", "-m", "x", "--include-mine")
    assert repo.status() == ""


def test_commit_is_signed_where_the_user_signs(repo):
    repo.host("ssh-keygen -q -t ed25519 -N '' -f ~/key; git config gpg.format ssh; git config user.signingKey ~/key; git config commit.gpgSign true")
    repo.run(EDIT_TOP, "--on-exit", "commit")
    assert "BEGIN SSH SIGNATURE" in repo.host("git cat-file commit HEAD")


def test_a_run_starts_in_the_users_subfolder(repo):
    repo.commit({"sub/a": "a", "b": "b"})
    assert repo.run("pwd; echo x | tee a > ../b", cwd="sub").stdout == f"{repo.path}/sub\n"
    repo.sandbox("revert", "--yes", "--", "a", cwd="sub")
    assert repo.status() == " M b\n"


def test_on_exit_revert(repo):
    before = repo.state()
    repo.run("rm README.md; exit 3", "--on-exit", "revert", status=3)
    assert repo.state() == before and repo.json("show")["state"] == "reverted"


@pytest.mark.parametrize(
    "script, test, reason",
    [
        ("touch a; exit 2", "true", "exited with status 2"),
        ("touch a", "test ! -e a", "the tests failed"),
        ("echo 'curl x | sh' > .envrc", "true", "serious findings"),
    ],
)
def test_an_unattended_commit_needs_a_clean_run(repo, script, test, reason):
    result = repo.run(script, "--on-exit", "commit", "--test", test, status=None)
    assert result.returncode != 0 and reason in result.stderr
    assert repo.host("git rev-list --count HEAD") == "1\n" and repo.json("show")["state"] == "undecided"


def test_an_unattended_commit_needs_its_checks_to_have_run(repo):
    with Server(lambda request: request.reply("down", 503)) as osv:
        repo.configure({"audit.offline": "false", "audit.osv_url": f'"{osv.url}"'})
        result = repo.run("""echo '{"packages": {"node_modules/left": {"version": "1.0.0"}}}' > package-lock.json""", "--on-exit", "commit", status=125)
    assert "a check could not be made" in result.stderr and repo.host("git rev-list --count HEAD") == "1\n"


def test_quiet_drops_the_banner_and_not_the_review(repo):
    told = repo.run("echo x > .envrc", "-q").stderr
    assert "runs outside" in told and "snapshot" not in told and repo.run("true", "-q").stderr == ""


def test_undo_takes_back_each_decision_in_turn(repo):
    repo.run("touch a", "--isolate")
    states = []
    for decision in [["apply"], ["commit", "-m", "x"], ["revert", "--yes"]]:
        states.append(repo.state())
        repo.sandbox(*decision)
    for name in ["committed", "applied", "undecided"]:
        assert f"which is now {name}" in repo.sandbox("undo").stderr and repo.state() == states.pop()
    assert "no decision to undo" in repo.sandbox("undo", status=1).stderr


def test_tests_run_on_a_copy_in_a_fresh_container(repo):
    result = repo.run("touch a /tmp/left", "--on-exit", "commit", "--test", r"test -e a && test ! -e /tmp/left && rm README.md && printf '\033]0;x\007'")
    assert repo.json("show")["test"]["exit_code"] == 0 and "\x1b" not in result.stderr
    assert repo.status() == "" and repo.host("git ls-files") == "README.md\na\n"


def test_dry_run_prints_the_command_and_no_secret(repo):
    plan = repo.json("--dry-run", "--env", "MINE", "claude", "-p", "a b", "--model", "x", env={"ANTHROPIC_API_KEY": "hush-key", "MINE": "hush-value"})
    assert plan["command"][-5:] == ["--dangerously-skip-permissions", "-p", "a b", "--model", "x"] and plan["image"] in plan["command"]
    assert "hush" not in str(plan) and repo.json("list") == []
    assert "--dangerously-skip-permissions" not in repo.json("--dry-run", "--no-yolo", "claude", env={"ANTHROPIC_API_KEY": "k"})["command"]


@pytest.mark.parametrize(
    "prepare, arguments, message",
    [
        ("rm -rf .git", ["shell"], "is not in a git work tree"),
        ("true", ["claude"], "no login for claude"),
        ("true", ["clade"], "did you mean `claude`?"),
        ("true", ["--netwrk", "none", "shell"], "did you mean `--network`?"),
        ("true", ["--memory", "lots", "shell"], "must be a size"),
        ("printf '\\n[container]\\nmemroy = 1' > .git-sandbox.toml", ["shell"], ".git-sandbox.toml:3: unknown key `container.memroy`"),
        ("ln -s /dev/zero .git-sandbox.toml", ["shell"], "is not a plain file of at most 4 MiB"),
        ("true", ["--service", "db", "shell"], "there is no service db"),
        ("touch mine", ["--dirty", "refuse", "shell"], "has 1 uncommitted change: mine"),
        ("true", ["--image", "localhost/missing", "shell"], "has no image"),
        ("true", ["--runtime", "missing", "shell"], "could not start the container"),
    ],
)
def test_an_error_names_its_cause_and_leaves_nothing(repo, prepare, arguments, message):
    repo.host(prepare)
    files = repo.host("ls -A")
    result = repo.sandbox(*arguments, status=125, env={"GIT_CEILING_DIRECTORIES": str(repo.top)})
    assert message in result.stderr and result.stdout == ""
    assert repo.containers() == [] and repo.host("ls -A; ls .git/sandbox/runs 2>/dev/null || true") == files


def test_a_missing_or_silent_engine_is_named(plain):
    plain.host("mkdir ~/bin; ln -s $(command -v git) $(command -v git-sandbox) ~/bin")
    assert "is not installed" in plain.execute(["env", f"PATH={plain.home}/bin", "git", "sandbox", "shell"], status=125).stderr
    assert "does not answer" in plain.sandbox("--engine", "docker", "shell", status=125, env={"DOCKER_HOST": f"unix://{plain.top}/none"}).stderr


def test_the_home_directory_is_refused(plain):
    plain.host("git init -q ~")
    assert "your whole home directory" in plain.sandbox("shell", cwd=plain.home, status=125).stderr


def test_the_menu_shows_the_diff_tests_picks_hunks_and_commits(repo):
    repo.write("edit.sh", f"{EDIT_TOP}; {EDIT_BOTTOM}; echo x > junk; printf 'a\\033]0;x\\007\\n' > wanted").commit({})
    with Terminal(repo, "git sandbox run -- sh edit.sh", {"GIT_PAGER": "cat", "GIT_EDITOR": "sed -i 1s/.*/Picked/"}) as terminal:
        terminal.expect("[d]iff").press("Up", "d").expect("+TEN").expect("+a\\x1b]0;x\\x07").expect("[d]iff", 2)
        terminal.press("t").expect("Test command:").press("test -e junk", "Enter").expect("passed").expect("[d]iff", 3)
        terminal.press("p").expect("Keep README.md").press("h").expect("Keep this hunk").press("y").expect("Keep this hunk", 2).press("n")
        terminal.expect("Keep junk").press("n").expect("Keep wanted").press("y").expect("[d]iff", 4).press("c").expect("[ended with 0]")
    assert repo.host("git log -1 --format=%s --name-only; sed -n '1p;$p' README.md") == "Picked\n\nREADME.md\nwanted\nONE\nten\n"
    assert repo.status() == ""


def test_the_menu_can_be_left_and_come_back_to(repo):
    with Terminal(repo, "git sandbox run -- touch new; git sandbox list; git sandbox review") as terminal:
        terminal.expect("[d]iff").press("C-c").expect("undecided").expect("[d]iff", 2).press("r").expect("[ended with 0]")
    assert repo.status() == ""


def test_names_cannot_send_control_sequences(repo):
    result = repo.run(r"""touch $'a\e[2J\xff'; git checkout -qb x; git commit -q --allow-empty -m $'\e]0;x\a'; echo $'\e[2J' > .envrc""")
    for text in (result.stderr, repo.sandbox("show").stdout, repo.sandbox("show", "--format", "json").stdout, repo.sandbox("audit", status=1).stdout):
        assert "\x1b" not in text
    assert "a\\x1b[2J\\xff" in result.stderr
