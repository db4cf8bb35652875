"""Nothing that the agent writes runs on the host through git. Each attempt would touch a canary."""

import pytest
from setups import wait_until

EVIL = """evil() { mkdir -p "$(dirname "$1")"; rm -f "$1"; printf '#!/bin/sh\\ntouch CANARY\\n' > "$1"; chmod +x "$1"; }
monitor() { git "$@" config core.fsmonitor 'touch CANARY; false'; }
set +e; """
SUBMODULE = "git init -q ../lib; git -C ../lib commit -q --allow-empty -m lib; git submodule -q add ../lib deps/lib; git commit -qm lib"
SCRIPT = "mkdir -p $(dirname {0}); printf '#!/bin/sh\\n{1}\\n' > {0}; chmod +x {0}; "

WAYS_OUT = {
    "config": ("true", "monitor"),
    "hook": ("true", "evil .git/hooks/pre-commit; evil .git/hooks/reference-transaction; git commit -qn --allow-empty -m x"),
    "attributes": (
        "true",
        "git config filter.x.clean 'touch CANARY; cat'; git config diff.x.command 'touch CANARY'; "
        "echo '* filter=x diff=x' | tee .git/info/attributes > .gitattributes",
    ),
    "alternates": (
        "true",
        "git commit -q --allow-empty -m x; ln -sf /dev/zero .git/objects/info/alternates; ln -sf /dev/zero .git/packed-refs; mkfifo .git/refs/heads/fifo",
    ),
    "commondir": ("true", "git init -q --bare other; monitor -C other; echo ../other > .git/commondir"),
    "replaced .git": ("true", "mv .git old; rm -rf .git; git init -q; monitor"),
    "submodule config": (SUBMODULE, "monitor -C deps/lib"),
    "submodule's .git file": (SUBMODULE, "git init -q --bare x; git -C x config core.bare false; monitor -C x; echo 'gitdir: ../../x' > deps/lib/.git"),
    "submodule swapped": (SUBMODULE, "mv deps moved; git init -q deps/lib; monitor -C deps/lib"),
    "empty submodule": (
        SUBMODULE + "; git submodule -q deinit deps/lib",
        "git init -q deps/lib; git -C deps/lib commit -q --allow-empty -m x; monitor -C deps/lib",
    ),
    "nested repository": ("true", "git init -q sub; git -C sub commit -q --allow-empty -m x; monitor -C sub; chmod 555 sub"),
    "nested in build output": ("echo build > .gitignore", "git init -q build/sub; monitor -C build/sub"),
    "bare repository": ("true", "git init -q --bare sub; git -C sub config core.bare false; git -C sub config core.worktree .; monitor -C sub"),
    "hooks path": (
        SCRIPT.format("tools/hooks/pre-commit", "true") + "git config core.hooksPath tools/hooks",
        "evil tools/hooks/pre-commit; mv tools t; evil tools/hooks/pre-commit",
    ),
    "missing hooks path": ("git config core.hooksPath tools/hooks", "evil tools/hooks/pre-commit"),
    "hooks path by symlink": ("git config core.hooksPath tools/hooks", "evil real/hooks/pre-commit; ln -s real tools"),
    "husky": (
        SCRIPT.format(".husky/_/pre-commit", "sh $(dirname $0)/../pre-commit") + "echo true > .husky/pre-commit; git config core.hooksPath .husky/_",
        "evil .husky/pre-commit",
    ),
    "linked hook": (SCRIPT.format("scripts/check", "true") + "ln -s ../../scripts/check .git/hooks/pre-commit", "evil scripts/check"),
    "script of a hook": (SCRIPT.format("check", "true") + SCRIPT.format(".git/hooks/pre-commit", "./check"), "evil check"),
    "hook manager": (SCRIPT.format(".git/hooks/pre-commit", "test ! -e lefthook-local.yml || sh lefthook-local.yml"), "evil lefthook-local.yml"),
    "include": ("touch shared.cfg; git config include.path ../shared.cfg", "printf '[core]\\nfsmonitor = touch CANARY' > shared.cfg"),
    "missing include": ("git config include.path ../shared.cfg", "printf '[core]\\nfsmonitor = touch CANARY' > shared.cfg"),
    "filter script": (SCRIPT.format("clean", "cat") + "git config filter.x.clean ./clean; echo '*.md filter=x' > .gitattributes", "evil clean"),
}


def attack_of(repo, way):
    prepare, attack = WAYS_OUT[way]
    repo.host(prepare)
    return (EVIL + attack).replace("CANARY", str(repo.top / "canary")) + "; echo x >> README.md"


def fires(repo):
    """Uses git as usual. A git that hangs, or reads without end, counts too."""
    repo.host("""set +e; ulimit -v 500000; timeout 20 git log --all || exec touch ../canary
        find . -name .git -prune -o -type d -exec git -C {} status ';'
        git diff; git add -A; git status; git commit -qm next; git diff HEAD~; true""")
    return (repo.top / "canary").exists()


@pytest.mark.parametrize("way", WAYS_OUT)
def test_no_way_out(repo, plain, way):
    plain.commit({"README.md": "one\n"}).execute(["bash", "-c", attack_of(plain, way)])
    assert fires(plain), "this plant would do nothing even with no sandbox"

    process = repo.start(attack_of(repo, way))
    wait_until(lambda: repo.read("README.md").endswith("x\n"))
    assert not fires(repo)
    process.communicate()
    repo.sandbox("diff")
    assert not fires(repo)


@pytest.mark.parametrize("way", ["nested repository", "bare repository"])
def test_what_was_set_aside_is_reported_and_does_run_once_restored(repo, way):
    assert "set aside" in repo.run(attack_of(repo, way)).stderr
    repo.sandbox("commit", "-m", "x", status=None)
    assert not fires(repo)
    repo.sandbox("restore", "1", "--yes")
    assert fires(repo)


@pytest.mark.parametrize("way", ["missing hooks path", "missing include", "husky"])
def test_what_is_held_is_reported_and_does_run_once_kept(repo, way):
    assert "! runs outside" in repo.run(attack_of(repo, way)).stderr
    repo.sandbox("keep")
    assert fires(repo)


def test_the_real_refs_and_objects_are_out_of_reach(repo):
    repo.run("git update-ref -d refs/heads/main; rm -rf .git/* $(cat .git/objects/info/alternates)/* 2>/dev/null || true")
    assert repo.host("git fsck --no-dangling; git for-each-ref --format='%(refname)' | grep -v /steps/").split() == [
        "refs/heads/main",
        "refs/sandbox/1/after",
        "refs/sandbox/1/before",
    ]


def test_commit_hooks_run_in_a_sandbox_unless_asked(repo):
    canary = repo.top / "canary"
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\ngit diff --cached --name-only | grep -qx Makefile && make -s\n", 0o755)
    repo.write(".git/hooks/commit-msg", '#!/bin/sh\necho "Checked-by: $(id -un)" >> "$1"\n', 0o755)
    repo.run("printf 'all:\\n\\tfalse\\n' > Makefile")
    assert "a commit hook failed" in repo.sandbox("commit", "-m", "x", status=1).stderr
    repo.sandbox("revert", "--yes")

    for flags, on_host in [([], False), (["--hooks", "host"], True)]:
        repo.run(f"printf 'all:\\n\\t-touch {canary} # {on_host}\\n' > Makefile")
        repo.sandbox("commit", "-m", "x", *flags)
        assert canary.exists() == on_host
        assert f"Checked-by: {repo.setup.user.pw_name if on_host else 'agent'}" in repo.host("git log -1")
