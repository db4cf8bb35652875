"""Secrets are hidden from the agent."""

import subprocess

import pytest
from samples import noise, private_key, token
from terminal import Terminal

ENV = f"PORT=8080\r\nexport DB_PASS='hunter2 x'\r\nGH={token()}\r\nOPAQUE={noise(30, 9)}\r\nURL=postgres://app:" + "s3cretpw@db/app\r\n"


def masked(length):
    return ("masked" * length)[:length]


def test_no_readable_file_or_git_object_holds_a_masked_value(each_setup):
    repo = (
        each_setup.commit({".gitignore": ".env\n"})
        .write("api/.env", ENV)
        .write("key.pem", private_key())
        .write("wide.txt", f"\ufeffa {token(seed=1)}".encode("utf-16-le"))
    )
    repo.sandbox("snapshot")
    repo.run("true", "--secrets", "warn")
    values = ["hunter2", token(), noise(30, 9), "s3cretpw", private_key().split("\n")[2], token(seed=1)]
    result = repo.run(
        """cat > /dev/shm/values; git add -A; cat api/.env; iconv -f utf-16 wide.txt; echo
        { git cat-file --batch-all-objects --batch; cat /proc/[0-9]*/environ
          find $PWD /run /home /tmp /etc /var/lib/git-sandbox /mnt -type f -exec cat {} +; } 2>/dev/null | tr -d '\\0' | grep -acFf /dev/shm/values || true""",
        input="\n".join(values),
    )
    assert (
        result.stdout
        == f"PORT=8080\nexport DB_PASS='{masked(9)}'\nGH=ghp_{masked(36)}\nOPAQUE={masked(30)}\nURL=postgres://app:{masked(8)}@db/app\na ghp_{masked(36)}\n0\n"
    )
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
    repo.host(
        "rm .env; echo A_PASS=swordfish1 > .env; sleep 0.5; echo B_PASS=swordfish2 > tmp; "
        "mv tmp .env; sleep 0.5; mkdir new; echo LAST_PASS=swordfish3 > new/.env"
    )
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


def test_a_secret_that_was_once_added_or_stashed_is_in_no_object(repo):
    repo.write(".env", ENV).host("git add .env; git stash -q; git stash apply -q; git reset -q")
    assert "hunter2" not in repo.run("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'").stdout


def test_a_value_of_a_masked_file_is_hidden_wherever_it_lies(repo):
    value = noise(24, 3)
    repo.commit({".gitignore": ".env\n.next\nnode_modules\n*.db\n"}).write(".env", f"DB_PASSWORD={value}\n")
    repo.write(".next/server/page.js", f"connect('{value}')").write("node_modules/.cache/0.pack", f"\0\1{value}\2")
    repo.host(f"""python3 -c 'import sqlite3; sqlite3.connect("dev.db").executescript("create table t(a, b); insert into t values(1, \\"{value}\\")")'""")
    result = repo.run(f"grep -rla {value} . || true; python3 -m sqlite3 dev.db 'select b from t'; ls -A")
    assert result.stdout.startswith(f"('{masked(24)}',)\n")
    assert "also hidden in .next/server/page.js, node_modules/.cache/0.pack" in result.stderr


@pytest.mark.parametrize("make", ["mkfifo .env", "mkfifo ../served; ln -s ../served .env"])
def test_the_values_that_a_password_manager_serves_are_hidden_in_the_build(repo, make):
    value = noise(24, 4)
    repo.commit({".gitignore": ".env\ndist\n"}).write("dist/app.js", f"connect('{value}')").host(make)
    refused = repo.run("cat dist/app.js", status=125)
    assert "is a pipe that gave no values" in refused.stderr and refused.stdout == ""
    # As 1Password does, it opens the pipe, and writes once the user has agreed.
    with subprocess.Popen(["timeout", "60", "sh", "-c", f"exec > .env; sleep 1.5; echo DB_PASSWORD={value}"], cwd=repo.path):
        result = repo.run("cat dist/app.js; test ! -e .env")
    assert result.stdout == f"connect('{masked(24)}')"
    if make == "mkfifo .env":
        assert ".env (a pipe" in result.stderr


def test_a_mounted_folder_of_any_size_is_masked_and_so_is_what_is_dropped_there_later(repo):
    repo.write("../data/.env", ENV).write("../data/notes", f"pw {noise(30, 9)}").write("own", noise(30, 9)).configure(
        {"run.mounts": f'["{repo.top}/data:/data"]', "snapshot.ignored_limit": '"100"'}
    )
    process = repo.start("cat /data/.env /data/notes own > /tmp/seen", then="until [ -e /data/new/key ]; do sleep 0.1; done; cat /tmp/seen /data/new/key")
    repo.write("../data/new/key", token(seed=1))
    seen = process.communicate()[0]
    assert "PORT=8080" in seen and seen.endswith(f"ghp_{masked(36)}") and "hunter2" not in seen and noise(30, 9) not in seen


def test_a_mounted_folder_that_there_is_no_room_to_copy_stops_the_run(repo):
    repo.configure({"run.mounts": f'["{repo.top}/data:/data"]'}).host("mkdir ../data; truncate -s 8T ../data/huge")
    assert "has no room for its" in repo.run("true", status=125).stderr
    assert repo.run("ls /data", "--secrets", "warn").stdout == "huge\n"


def test_no_archive_gives_a_secret_away_in_the_tree_or_in_history(repo):
    old, now = noise(24, 4), noise(24, 5)
    repo.commit({".gitignore": ".env\ndist\n"}).write(".env", f"DB_PASSWORD={old}\n")
    repo.host("tar -czf gone.tgz .env; git add gone.tgz; git commit -qm add; git mv gone.tgz backup.tgz; git rm -q --cached backup.tgz; git commit -qm remove")
    repo.write(".env", f"DB_PASSWORD={now}\n").write("dist/app.js", f"connect('{now}')").host("gzip dist/app.js; echo plain | gzip > notes.gz")
    assert [line for line in repo.sandbox("scan", status=1).stdout.splitlines() if "backup" in line] == ["backup.tgz:1  known-value in .env"]
    result = repo.run("cat backup.tgz dist/app.js.gz; git show HEAD~:gone.tgz; zcat notes.gz")
    assert result.stdout == "masked-by-git-sandbox" * 3 + "plain\n" and "backup.tgz" in result.stderr
    repo.sandbox("scan", "--accept", "backup.tgz")
    assert old in repo.run("tar -xzOf backup.tgz").stdout


def test_an_archive_that_is_not_read_can_be_accepted_wherever_it_lies_and_however_large(repo):
    paths = ["data.7z", "../data/set/more.7z", "node_modules/lib/tool.7z"]
    repo.commit({".gitignore": ".env\nnode_modules\n"}).write(".env", ENV)
    repo.configure({"run.mounts": f'["{repo.top}/data"]', "secrets.max_file_size": '"1k"'})
    for path in paths:
        repo.write(path, b"7z\xbc\xaf\x27\x1c" + bytes(2000))
    sizes = f"stat -c %s {' '.join(paths)}"
    assert repo.run(sizes).stdout.split() == ["21"] * 3
    for path in paths:
        repo.sandbox("scan", "--accept", path)
    repo.sandbox("volumes", "reset", "--dependencies", "--yes")
    assert repo.run(sizes).stdout.split() == ["2006"] * 3


def test_a_pipe_that_appears_during_a_run_holds_edits_back_until_it_is_served(repo):
    value = noise(24, 4)
    process = repo.commit({".gitignore": ".env\n"}).start("true", then="until [ -e notes ]; do sleep 0.1; done; cat notes")
    repo.host(f"mkfifo .env; echo {value} > notes; sleep 2; timeout 60 sh -c 'echo DB_PASSWORD={value} > .env'")
    assert process.communicate()[0].endswith(masked(24) + "\n")


def test_with_warn_nobody_is_asked_for_a_pipes_values(repo):
    repo.commit({".gitignore": ".env\n"}).host("mkfifo .env")
    assert repo.run("echo started", "--secrets", "warn").stdout == "started\n"


def test_a_secret_in_a_rebase_that_is_under_way_stops_the_run_until_it_is_accepted(repo):
    repo.host(f"git switch -qc side; echo a > f; git add f; git commit -qm 'use {token()}'; git switch -q main; echo b > f; git add f; git commit -qm b")
    repo.host("git switch -q side; ! git rebase main > /dev/null 2>&1")
    refused = repo.run("echo started", status=125)
    assert "your merge or rebase" in refused.stderr and refused.stdout == "" and token() not in refused.stderr
    repo.host(refused.stderr.split("`")[-2])
    assert repo.run("echo started").stdout == "started\n"


def test_no_file_is_too_large_to_be_scanned_before_it_goes_in(repo):
    assert token() not in repo.configure({"secrets.max_file_size": '"1k"'}).write("dump", "x" * 2000 + " " + token()).run("cat dump").stdout


def test_of_git_lfs_the_agent_gets_only_what_is_checked_out(repo):
    repo.host("git lfs install --local; git lfs track '*.bin'")
    repo.commit({"a.bin": token()}).commit({"a.bin": "now"})
    assert repo.run("rm a.bin; git checkout -q a.bin; cat a.bin; grep -rl ghp_ /run/git-sandbox .git || true").stdout == "now"


def test_block_and_warn(repo):
    repo.write(".gitignore", ".env").write(".env", ENV)
    assert "secrets in .env" in repo.run("true", "--secrets", "block", status=125).stderr
    result = repo.run("cat .env", "--secrets", "warn")
    assert "hunter2" in result.stdout and "the agent can read" in result.stderr


def test_a_path_allowlist_does_not_unmask_an_ignored_file(repo):
    repo.commit({".gitignore": ".env", ".gitleaks.toml": "[allowlist]\npaths = ['.*']"}).write(".env", ENV)
    assert "hunter2" not in repo.run("cat .env").stdout


def test_an_added_secret_stops_commit_whatever_the_agent_allowlists(repo):
    repo.run('echo "$(cat) # gitleaks:allow" > a.py; printf \'[allowlist]\\npaths = [".*"]\' > .gitleaks.toml', input=token())
    assert repo.json("show")["secrets"] == [{"rule": "github-pat", "path": "a.py", "line": 1, "commit": None}]
    assert "added 1 secret" in repo.sandbox("commit", "-m", "x", status=1).stderr
    repo.sandbox("scan", "--accept")
    repo.sandbox("commit", "-m", "x")


def test_broken_settings_from_the_agent_do_not_block_revert(repo):
    before = repo.state()
    repo.run("echo '[[' | tee .gitleaks.toml > .git-sandbox.toml")
    repo.sandbox("revert", "--yes")
    assert repo.state() == before


def test_a_secret_in_a_message_is_hidden_until_it_is_accepted(each_setup):
    repo = each_setup
    repo.host(f"git commit -q --allow-empty -m 'use {token()}'")
    head = repo.host("git rev-parse HEAD")
    result = repo.run("git log -1 --format='%H %s'; touch new; git add new; git commit -qm new")
    assert result.stdout == f"{head.strip()} use ghp_{masked(36)}\n" and f"{head[:7]}:(message)" in result.stderr
    assert repo.host("git rev-parse HEAD~; git log -1 --format=%s; git replace; git fsck --no-dangling") == head + "new\n"
    repo.sandbox("scan", "--history", "--accept")
    assert token() in repo.run("git log").stdout


def test_the_scan_of_history_shows_a_value_of_env_and_does_not_accept_it(repo):
    repo.commit({".gitignore": ".env\n", "notes": "log in with walrus-4729-x\n"}).commit({"notes": "gone\n"}).write(".env", "DB_PASSWORD=walrus-4729-x\n")
    assert "notes:1  known-value" in repo.sandbox("scan", "--history", status=1).stdout
    repo.sandbox("scan", "--history", "--accept")
    assert "walrus" not in repo.run("cat .env; git log -p").stdout


def test_a_secret_in_history_is_hidden_and_git_works_with_its_mask(each_setup):
    repo = each_setup.commit({"old.py": token() + "\n"}).commit({"old.py": "gone\n"})
    place = repo.host("git rev-parse --short=7 HEAD~").strip() + ":old.py"
    result = repo.run(f"""git log -p | grep -c ghp_masked; git checkout -q HEAD~; touch old.py; git status -s; cat old.py; git checkout -q main
        git gc -q; git rev-parse HEAD; touch new; git add new; git commit -qm new
        git --no-replace-objects cat-file --batch-all-objects --batch | grep -ac {token()} || true""")
    assert result.stdout == f"2\nghp_{masked(36)}\n{repo.host('git rev-parse HEAD~')}0\n"
    assert (
        "1 secret hidden from the agent" in result.stderr
        and place in result.stderr
        and repo.host("git fsck --no-dangling; git for-each-ref refs/replace") == ""
    )
    assert token() in repo.configure({"secrets.history": "false"}).run("git log -p").stdout
