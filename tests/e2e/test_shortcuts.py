"""What is overlapped or reused for speed gives the same results, and weakens no check."""

import json
import time

from terminal import Terminal


def test_the_agent_does_not_start_where_the_snapshot_fails_beside_the_engine(each_setup):
    repo = each_setup
    before = repo.commit({"package.json": "{}", ".gitignore": "node_modules\n"}).state()
    repo.sandbox("scan")
    repo.write(".git/refs/sandbox/1/before.lock", "")
    errors = repo.run("touch ran", "--verbose", status=125).stderr
    assert errors.index("engine: ") < errors.index("taking a snapshot") < errors.index("before.lock")
    assert repo.state() == before and repo.containers() == [] and repo.json("list") == []


def test_the_second_snapshot_waits_for_a_process_that_init_cannot_kill(each_setup):
    repo = each_setup
    writer = "setsid sh -c 'while :; do echo more; done' >> ticking 2>&1 &"
    repo.run(f'touch ticking; sudo dpkg --pre-invoke="{writer}" --add-architecture i386; until test -s ticking; do sleep 0.01; done')
    assert "more" in repo.read("ticking") and repo.host("git show refs/sandbox/1/after:ticking") == repo.read("ticking")
    assert repo.containers() == []


def test_the_index_is_read_again_only_once_it_has_changed(plain):
    def snapshot():
        result = plain.execute(["strace", "-f", "-e", "trace=openat", "git-sandbox", "--format", "json", "snapshot"], env={"LSAN_OPTIONS": "detect_leaks=0"})
        return '/index"' in result.stderr, plain.host(f"git show refs/sandbox/{json.loads(result.stdout)['id']}/before-index:a || git show HEAD:a")

    plain.commit({"a": "one"})
    time.sleep(0.05)
    assert snapshot() == (True, "one")
    plain.write("a", "two")
    assert snapshot() == (False, "one")
    plain.host("git add a")
    assert snapshot() == (True, "two")


def test_a_filter_still_applies_when_its_attributes_are_only_in_the_index(plain):
    plain.host("git config filter.crypt.clean 'tr a-z n-za-m'")
    plain.commit({".gitattributes": "*.enc filter=crypt\n", "a.enc": "plain one"}).host("rm .gitattributes")
    plain.write("a.enc", "plain two").sandbox("snapshot")
    assert "plain" not in plain.host("git cat-file --batch-all-objects --batch")


def test_a_damaged_cache_is_only_a_missing_one(plain):
    plain.commit({"a": "one"}).sandbox("snapshot")
    cache = next((plain.path / ".git/sandbox/trees").glob("*/latest.snapshot"))
    whole = cache.read_bytes()
    for length in range(0, len(whole), 23):
        cache.unlink()
        run = plain.write(cache, whole[:length]).json("snapshot")["id"]
        assert plain.host(f"git show refs/sandbox/{run}/before:a") == "one"


def test_a_step_that_takes_over_a_second_is_shown_and_then_cleared(repo):
    repo.wrap(repo.setup.engine, 'while [ -e "$HOME/hold" ]; do sleep 0.05; done').run("true")
    repo.write(repo.home / "hold", "")
    with Terminal(repo, "git sandbox run -- echo ran") as terminal:
        terminal.expect("starting the container")
        (repo.home / "hold").unlink()
        screen = terminal.expect("[ended with 0]").screen()
    assert "\nran\n" in screen and "starting the container" not in screen
