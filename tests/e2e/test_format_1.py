"""Repositories that the first release really made, by tests/data/make_format_1.py, open whole."""

import json

import pytest
from setups import CHECKOUT

CHANGED = ["undecided", "picked", "kept", "committed", "open", "isolated", "applied", "branched", "crashed"]


def unpack(repo, story):
    repo.write("../old.tar.xz", (CHECKOUT / "tests/data/format-1.tar.xz").read_bytes()).host("tar -C .. --no-same-owner -xpf ../old.tar.xz")
    repo.path = repo.top / "start/project"
    start = repo.state()
    repo.path = repo.top / story / "project"
    return start


@pytest.mark.parametrize("story", [*CHANGED[:-1], "unchanged", "reverted"])
def test_a_run_is_shown_as_the_release_showed_it(plain, story):
    unpack(plain, story)
    refs = plain.host("git for-each-ref --format='%(refname)'")
    listed = json.loads(plain.read("../list.json"))
    assert [{key: run[key] for key in listed[0]} for run in plain.json("list")] == listed
    old, new = json.loads(plain.read("../show.json")), plain.json("show", "1")
    new["files"] = [{key: value for key, value in file.items() if key != "worktree"} for file in new["files"]]
    assert {key: new[key] for key in old} == old and plain.host("git for-each-ref --format='%(refname)'") == refs
    assert plain.json("snapshot")["id"] == max(run["id"] for run in listed) + 1


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize("story", CHANGED)
def test_a_run_can_be_committed_and_reverted(plain, story, commits):
    start = unpack(plain, story)
    assert "+agent" in plain.sandbox("diff", "1").stdout
    if commits:
        plain.sandbox("commit", "1", "-m", "rest", status=int(story == "committed"))
        assert plain.host("git log --format=%s; git show HEAD:tracked").split() == ["rest", "agent", "start", "one", "agent"]
        assert plain.status() == "?? mine\n" and plain.exists("new") == (story != "picked")
    plain.sandbox("revert", "1", "--yes")
    assert plain.state() == start


def test_a_revert_can_be_reverted(plain):
    unpack(plain, "reverted")
    plain.sandbox("revert", "2", "--yes")
    assert plain.host("cat new; git log --format=%s").split() == ["agent", "agent", "start"]


def test_what_was_set_aside_can_be_restored(plain):
    unpack(plain, "undecided")
    plain.sandbox("restore", "--yes")
    assert plain.exists("nested/.git/HEAD")
