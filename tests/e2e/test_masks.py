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
def test_a_line_that_the_agent_adds_is_held_shown_and_merged_into_the_real_file(repo, flags):
    repo.write("api/.env", ENV)
    assert "api/.env has a secret" in repo.run("printf 'NEW=1\\r\\n' >> api/.env; touch work", *flags).stderr
    patch = repo.sandbox("diff", "--ignored").stdout
    assert "+NEW=1" in patch and "hunter2" not in patch and (repo.path / "api/.env").read_bytes() == ENV.encode()
    repo.sandbox("commit", "-m", "x")
    assert (repo.path / "api/.env").read_bytes() == ENV.encode() + b"NEW=1\r\n" and repo.host("git ls-files") == "README.md\nwork\n"
    repo.sandbox("revert", "--yes")
    assert (repo.path / "api/.env").read_bytes() == ENV.encode()


def test_the_agent_neither_moves_nor_deletes_a_real_file(repo):
    repo.write("api/.env", ENV).write(".env", ENV)
    repo.run("mv api moved; git clean -xfdq -e moved", "--on-exit", "keep")
    assert [(repo.path / name).read_bytes() for name in [".env", "api/.env"]] == [ENV.encode()] * 2 and not repo.exists("moved/.env")


def test_a_mask_is_not_committed_even_by_force(repo):
    repo.write(".env", ENV)
    assert "a commit holds the mask of .env" in repo.run("git add -f .env; git commit -qm x").stderr
    assert masked(9) not in repo.host("git cat-file --batch-all-objects --batch")


def test_a_secret_that_the_user_saves_or_makes_during_a_run_arrives_masked(repo):
    watch = "(while true; do cat .env new/.env >> /tmp/seen 2> /dev/null || true; sleep 0.001; done) &"
    process = repo.write(".env", ENV).start(watch, then="until grep -q LAST /tmp/seen; do sleep 0.1; done; sort -u /tmp/seen")
    repo.host("rm .env; echo A_PASS=swordfish1 > .env; sleep 0.5; echo B_PASS=swordfish2 > tmp; mv tmp .env; sleep 0.5; mkdir new; echo LAST_PASS=swordfish3 > new/.env")
    seen = process.communicate()[0]
    assert "B_PASS=maskedmask" in seen and "LAST_PASS=maskedmask" in seen and "swordfish" not in seen and process.returncode == 0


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
