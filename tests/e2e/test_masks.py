"""Secrets are hidden from the agent."""

import pytest
from samples import noise, private_key, token
from terminal import Terminal

ENV = f"PORT=8080\r\nexport DB_PASS='hunter2 x'\r\nGH={token()}\r\nOPAQUE={noise(30, 9)}\r\nURL=postgres://app:" + "s3cretpw@db/app\r\n"


def masked(length):
    return ("masked" * length)[:length]


def test_no_readable_file_or_git_object_holds_a_masked_value(each_setup):
    repo = each_setup.commit({".gitignore": ".env\n"}).write("api/.env", ENV).write("key.pem", private_key()).write("wide.txt", f"\ufeffa {token(seed=1)}".encode("utf-16-le"))
    repo.sandbox("snapshot")
    repo.run("true", "--secrets", "warn")
    values = ["hunter2", token(), noise(30, 9), "s3cretpw", private_key().split("\n")[2], token(seed=1)]
    result = repo.run("""cat > /dev/shm/values; git add -A; cat api/.env; iconv -f utf-16 wide.txt; echo
        { git cat-file --batch-all-objects --batch; cat /proc/[0-9]*/environ; find $PWD /run /home /tmp /etc /var/lib/git-sandbox /mnt -type f -exec cat {} +; } 2>/dev/null | tr -d '\\0' | grep -acFf /dev/shm/values || true""", input="\n".join(values))
    assert result.stdout == f"PORT=8080\nexport DB_PASS='{masked(9)}'\nGH=ghp_{masked(36)}\nOPAQUE={masked(30)}\nURL=postgres://app:{masked(8)}@db/app\na ghp_{masked(36)}\n0\n"
    assert "hidden from the agent: api/.env" in result.stderr
    assert (repo.path / ".git/sandbox").stat().st_mode & 0o777 == 0o700 and token() not in repo.host("cat .git/sandbox/runs/*/log .git/sandbox/runs/*/*.json")


@pytest.mark.parametrize("flags", [[], ["--isolate"]])
def test_the_real_file_is_never_touched_and_an_edit_to_the_mask_is_shown(repo, flags):
    repo.write("api/.env", ENV)
    result = repo.run("set +e; rm api/.env; mv api moved; rm -rf api; echo NEW=1 >> api/.env; touch work; git add -A", *flags)
    assert "api/.env the agent edited its mask" in result.stderr
    patch = repo.sandbox("diff", "--ignored").stdout
    assert "+NEW=1" in patch and "hunter2" not in patch
    repo.sandbox("commit", "-m", "x")
    assert (repo.path / "api/.env").read_bytes() == ENV.encode() and repo.host("git ls-files") == "README.md\nwork\n"


def test_a_mask_is_not_committed_even_by_force(repo):
    repo.write(".env", ENV)
    assert "a commit holds the mask of .env" in repo.run("git add -f .env; git commit -qm x").stderr
    assert masked(9) not in repo.host("git cat-file --batch-all-objects --batch")


def test_the_run_is_stopped_when_the_host_replaces_a_masked_file(repo):
    process = repo.write(".env", ENV).start("true")
    repo.host("cp .env new; mv new .env")
    assert process.wait(30) != 0 and ".env was replaced or removed on the host" in process.stderr.read()


def test_a_committed_secret_stops_the_run_until_one_key_accepts_it(repo):
    repo.commit({"test.py": token()})
    result = repo.run("true", status=125)
    assert "test.py:1  github-pat" in result.stderr and token() not in result.stderr
    with Terminal(repo, "git sandbox run -- true") as terminal:
        terminal.expect("Accept them").press("y").expect("[ended with 0]")
    repo.run("true")


def test_a_committed_guess_is_only_a_notice(repo):
    assert "1 value in tracked files may be secret: a.py" in repo.commit({"a.py": f"api_key = '{noise(32, 1)}'"}).run("true").stderr


def test_a_secret_that_was_once_added_cannot_be_hidden(repo):
    repo.write(".env", ENV).host("git add .env; git reset -q")
    assert "once added or stashed" in repo.run("true", status=125).stderr


def test_block_and_warn(repo):
    repo.write(".gitignore", ".env").write(".env", ENV)
    assert "secrets in .env" in repo.run("true", "--secrets", "block", status=125).stderr
    result = repo.run("cat .env", "--secrets", "warn")
    assert "hunter2" in result.stdout and "the agent can read" in result.stderr


def test_a_path_allowlist_does_not_unmask_an_ignored_file(repo):
    repo.commit({".gitignore": ".env", ".gitleaks.toml": "[allowlist]\npaths = ['.*']"}).write(".env", ENV)
    assert "hunter2" not in repo.run("cat .env").stdout


def test_an_added_secret_stops_commit_whatever_the_agent_allowlists(repo):
    repo.run("echo \"$(cat) # gitleaks:allow\" > a.py; printf '[allowlist]\\npaths = [\".*\"]' > .gitleaks.toml", input=token())
    assert repo.json("show")["secrets"] == [{"rule": "github-pat", "path": "a.py", "line": 1, "commit": None}]
    assert "added 1 secret" in repo.sandbox("commit", "-m", "x", status=1).stderr
    repo.sandbox("scan", "--accept")
    repo.sandbox("commit", "-m", "x")


def test_broken_settings_from_the_agent_do_not_block_revert(repo):
    before = repo.state()
    repo.run("echo '[[' | tee .gitleaks.toml > .git-sandbox.toml")
    repo.sandbox("revert", "--yes")
    assert repo.state() == before


def test_a_secret_in_history_is_named_and_stops_nothing(repo):
    repo.commit({"old.py": token()}).commit({"old.py": "gone"})
    place = repo.host("git rev-parse --short=7 HEAD~").strip() + ":old.py"
    assert "history" not in repo.configure({"secrets.history": "false"}).run("true").stderr
    assert f"the agent can read 1 secret in history: {place}" in repo.configure({"secrets.history": "true"}).run("sleep 2").stderr
    repo.commit({"new.py": token(seed=1)}).commit({"new.py": "gone"})
    with Terminal(repo, "git sandbox run -- echo ready") as terminal:
        terminal.expect("\nready\n")
        terminal.expect("in history")
