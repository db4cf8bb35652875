"""The agent's commits, branches and stashes."""

COMMIT = "c() { echo $1 > $1; git add $1; git commit -qm $1; }; "


def log(repo, revision="HEAD"):
    return repo.host(f"git log --topo-order --format=%s {revision}").split()


def undecided(repo, script):
    """A run whose unattended commit is refused, so that nothing has been decided."""
    return repo.run(f"{COMMIT}{script}; exit 1", "--on-exit", "commit", status=1)


def test_the_branch_moves_only_on_a_decision_and_commit_keeps_the_commits(repo):
    before = repo.state()
    result = undecided(repo, "c a; c b; echo c > c")
    assert "commits" in result.stderr and [commit["subject"] for commit in repo.json("show")["commits"]] == ["b", "a"]
    assert log(repo) == ["start"]
    repo.sandbox("commit", "-m", "rest")
    assert log(repo) == ["rest", "b", "a", "start"] and repo.status() == ""
    repo.sandbox("revert", "--yes")
    assert repo.state() == before and log(repo, "refs/sandbox/1/head") == ["b", "a", "start"]


def test_commit_can_squash(repo):
    undecided(repo, "c a; c b")
    repo.sandbox("commit", "--squash", "-m", "all")
    assert log(repo) == ["all", "start"] and repo.status() == "" and repo.host("git branch") == "* main\n"


def test_keep_follows_the_agent_to_its_branch_and_loses_no_other(repo):
    before = repo.state()
    repo.run(COMMIT + "git checkout -qb side; c s; git tag v1; git checkout -qb feature main; c f; echo x >> f; git stash -q; git gc -q; echo more >> f")
    assert repo.host("git branch; git tag; git stash list | wc -l") == "* feature\n  main\n  side\nv1\n1\n" and repo.status() == " M f\n"
    repo.sandbox("commit", "-m", "rest")
    assert log(repo) == ["rest", "f", "start"]
    repo.sandbox("revert", "--yes")
    assert repo.state() == before and log(repo, "side") == ["s", "start"]


def test_rewritten_history_gets_a_new_name(repo):
    result = repo.run("echo x > x; git add x; git commit -q --amend -m rewritten")
    assert "the agent's version is sandbox/1/main" in result.stderr
    assert log(repo) == ["start"] and log(repo, "sandbox/1/main") == ["rewritten"]


def test_commits_made_on_the_host_meanwhile_survive(repo):
    process = repo.start(COMMIT + "c agents", "--on-exit", "commit")
    repo.host(COMMIT + "c mine")
    assert process.communicate()[1] and process.returncode == 0
    assert {"mine", "agents", "start"} <= set(log(repo)) and repo.status() == ""


def test_an_agents_commit_that_took_the_users_edits_needs_consent(repo):
    repo.host("sed -i s/one/ONE/ README.md")
    undecided(repo, "echo a > a; git add -A; git commit -qm all")
    assert "cannot be separated" in repo.sandbox("commit", "-m", "x", status=1).stderr
    repo.sandbox("commit", "--squash", "-m", "x")
    assert repo.status() == " M README.md\n"


def test_an_edit_that_is_only_in_commits_is_flagged(repo):
    undecided(repo, "c backdoor; rm backdoor")
    assert [(risk["path"], risk["kind"]) for risk in repo.json("show")["risks"]] == [("backdoor", "only-in-commits")]


def test_a_forged_object_is_not_imported(repo):
    repo.run(COMMIT + """c a; real=$(git rev-parse HEAD:a); fake=$(echo forged | git hash-object -w --stdin)
        cp -f .git/objects/${fake:0:2}/${fake:2} .git/objects/${real:0:2}/${real:2}""")
    assert "commits-withheld" in [risk["kind"] for risk in repo.json("show")["risks"]]
    assert log(repo) == ["start"] and repo.host("git fsck --no-dangling") == ""


def test_the_private_config_has_no_credential(repo):
    repo.host("git remote add origin https://me:hunter2@forge.test/a.git; git config credential.helper store; git config http.extraHeader hunter2")
    seen = repo.run("git config --list; git for-each-ref; ls .git").stdout
    assert "https://forge.test/a.git" in seen and "user.name=Test User" in seen
    assert "hunter2" not in seen and "helper" not in seen and "sandbox" not in seen
