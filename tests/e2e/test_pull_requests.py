"""Issues and CI logs for the agent, and `commit --push` and `--pr` for the user, with the real `gh` and `glab`."""

import pytest
from forge import FORGE_TOKEN, Forge
from mock_model import MockModel
from samples import noise, token
from servers import Server, tunnel_to
from setups import STATE
from terminal import Terminal
from test_agents import key_for

GITHUB = "https://api.github.com/repos/team/app"
GITLAB = "https://gitlab.com/api/v4/projects/team%2Fapp"
WORK = "echo work > work.txt"


@pytest.fixture
def forge(repo, certificate):
    """Git reaches any SSH host in the folder `served`."""
    repo.host("mkdir -p ../served/team; git clone -q --bare . ../served/team/app.git; git remote add origin git@github.com:team/app.git")
    repo.write(repo.home / "ssh", f'#!/bin/sh\ncd {repo.top}/served && eval "$2"\n', 0o755)
    repo.write(repo.home / ".config/gh/hosts.yml", f"github.com:\n    oauth_token: {FORGE_TOKEN}\n    user: me\n", 0o600)
    repo.write(repo.home / ".config/glab-cli/config.yml", f"check_update: false\ntelemetry: false\nhosts:\n  gitlab.com:\n    token: {FORGE_TOKEN}\n", 0o600)
    authority = str(certificate[0].with_name("ca.pem"))
    with Forge(certificate) as server, Server(tunnel_to(server.port)) as proxy:
        repo.environment |= {
            "HTTPS_PROXY": proxy.url,
            "NODE_EXTRA_CA_CERTS": authority,
            "SSL_CERT_FILE": authority,
            "GIT_SSH": str(repo.home / "ssh"),
            "GIT_SSH_VARIANT": "simple",
            "PATH": f"{repo.environment['PATH']}:{STATE}/forges/bin",
            "GH_NO_UPDATE_NOTIFIER": "1",
        }
        repo.configure({"network.groups.forges": '["github.com", "api.github.com", "gitlab.com"]'}).host("git fetch -q")
        yield server


def on_remote(repo, branch):
    return repo.host(f"git -C ../served/team/app.git log --format=%s {branch} -- 2> /dev/null || true").split("\n")[:-1]


@pytest.mark.parametrize(
    "host, api, readable, closed",
    [
        (
            "github.com",
            GITHUB,
            ["issues/1", "issues?state=open&per_page=5", "pulls/2/comments", "actions/runs?branch=a/b"],
            ["contents/a", "pulls/2/files", "issues/1/timeline", "actions/secrets", "issues/../../other/issues", "../app-two/issues"],
        ),
        ("gitlab.com", GITLAB, ["issues/1/notes", "merge_requests/2/discussions", "jobs/5/trace"], ["variables", "pipelines/4/variables", "issues?sudo=root"]),
    ],
)
def test_the_agent_reads_this_projects_issues_and_logs_and_no_more(repo, forge, host, api, readable, closed):
    repo.host(f"git remote set-url origin git@{host}:team/app.git")
    script = "".join(f"curl -s --path-as-is '{api}/{path}' | grep -c 'with the token';" for path in readable + closed)
    script += f"curl -s -d x {api}/issues | grep -c 'is no download'; ! grep -rqs {FORGE_TOKEN[:-1]}[r] ~ /run/git-sandbox/in /proc/self/environ"
    assert repo.run(f"set +e; {script}").stdout.split() == ["1"] * len(readable) + ["0"] * len(closed) + ["1"]


def test_the_agent_is_told_how_and_follows_a_log_to_its_store_with_no_token(repo, forge):
    with MockModel(f"curl -sSL {GITHUB}/actions/jobs/5/logs > log; curl -s -H 'Accept: application/vnd.github.diff' {GITHUB}/pulls/2 > pull") as model:
        repo.sandbox("claude", "-p", "go", env=key_for("claude", model))
    assert repo.read("log") == "the log" and "diff" not in repo.read("pull") and f"curl -sSL {GITHUB}/PATH" in model.requests[-1].body.decode()
    assert [request.headers["Authorization"] for request in forge.requests if request.path.startswith("/logs")] == [None]


def test_a_secret_in_an_issue_or_a_log_is_masked_however_it_is_asked_for(repo, forge):
    password = noise(24, 4)
    repo.write(".env", f"DB_PASSWORD={password}\n")
    forge.log = f"login with {password}\n{token()}\n"
    script = f"curl -si -r 0-20 {GITHUB}/actions/jobs/5/logs; curl -si '{GITHUB}/actions/jobs/5/logs?page=1'; curl -s {GITHUB}/issues/1"
    seen = repo.run(script, "--allow-read", "files.example.test").stdout
    assert seen.count("login with masked") == 3 and password not in seen and token() not in seen and "signature" not in seen
    assert not any("Range" in request.headers for request in forge.requests)
    assert "blocked files.example.test" in repo.run(f"curl -s '{GITHUB}/actions/jobs/5/logs?search=carried'").stdout


def test_at_a_host_that_is_open_only_those_reads_get_the_token(repo, forge):
    script = f"curl -s {GITHUB}/issues/1; curl -s -d x {GITHUB}/issues; curl -s {GITHUB}/contents/a"
    shown = repo.run(script, "--allow", "api.github.com").stdout
    assert shown.count("with the token") == 1 and shown.count("Not Found") == 2


def test_a_token_goes_to_no_host_that_its_program_is_not_logged_in_to(repo, forge):
    repo.host("git remote set-url origin https://other.test/team/app.git")
    read = "curl -s https://other.test/api/v3/repos/team/app/issues https://other.test/api/v4/projects/team%2Fapp/issues"
    tokens = {"GH_ENTERPRISE_TOKEN": FORGE_TOKEN, "GITLAB_TOKEN": FORGE_TOKEN}
    assert "with the token" not in repo.run(read, "--allow-read", "other.test", env=tokens).stdout
    assert "with the token" in repo.run(read, env=tokens | {"GH_HOST": "other.test"}).stdout


def test_a_push_inside_is_left_to_the_user_whose_menu_opens_the_pull_request(repo, forge):
    with Terminal(repo, f"GIT_EDITOR=true git sandbox run -- sh -c '{WORK}; git add .; git commit -qm \"Fix {{it}}\"; git push origin HEAD'") as terminal:
        terminal.expect("the user pushes it after the review").expect("the agent tried to push").expect("commit and p[u]sh").press("u")
        terminal.expect("[o]pen a pull request").press("o").expect("A name for its branch").press("fix", "Enter").expect(
            "Opened https://github.com/team/app/pull/7"
        )
    assert on_remote(repo, "fix") == ["Fix {it}", "start"] and on_remote(repo, "main") == ["start"]
    assert [(one["title"], one["baseRefName"], "work.txt" in one["body"]) for one in forge.opened] == [("Fix {it}", "main", True)]
    assert "has its pull request already" in repo.sandbox("commit", "--pr", "--branch", "fix").stderr and len(forge.opened) == 1


def test_a_merge_request_has_the_description_that_show_gives(repo, forge):
    repo.host("git remote set-url origin git@gitlab.com:team/app.git")
    repo.run(WORK)
    assert "needs a branch of its own" in repo.sandbox("commit", "-m", "work", "--pr", status=1).stderr and repo.status() == "?? work.txt\n"
    repo.host("git switch -q -c fix")
    assert repo.json("commit", "-m", "work", "--pr")["pushed"][0]["pull_request"].endswith("/merge_requests/7")
    assert forge.opened[0]["description"].strip() == repo.sandbox("show", 1, "--format", "markdown").stdout.strip()
    assert repo.host("git rev-parse --abbrev-ref @{upstream}") == "origin/fix\n"


@pytest.mark.parametrize(
    "leak", ["echo {} > old.py; git add .; git commit -qm mine; git rm -q old.py; git commit -qm gone", "git commit -q --allow-empty -m 'with {}'"]
)
def test_a_secret_in_any_commit_that_the_remote_lacks_stops_the_push(repo, forge, leak):
    repo.host(leak.format(secret := token()))
    repo.run(WORK)
    told = repo.sandbox("commit", "-m", "work", "--push", status=1).stderr
    assert "nothing was pushed, since these commits hold a secret" in told and secret not in told and on_remote(repo, "main") == ["start"]


def test_what_was_fetched_from_elsewhere_is_scanned_before_it_is_pushed(repo, forge):
    repo.commit({"old.py": token()}).commit({"old.py": "gone"})
    repo.host("git push -q origin main; git init -q --bare ../public.git; git remote set-url --push origin $PWD/../public.git")
    repo.run(WORK)
    assert "old.py" in repo.sandbox("commit", "-m", "work", "--push", status=1).stderr and repo.host("git -C ../public.git branch") == ""


def test_pre_push_runs_in_a_sandbox_with_what_git_would_give_it(repo, forge):
    repo.write(
        ".git/hooks/pre-push",
        '#!/bin/sh\nread a new b old\necho "in $GIT_SANDBOX to $1 $2 $b: $(git log --format=%s $old..$new)"\ngrep -q good work.txt\n',
        0o755,
    )
    repo.run(WORK)
    told = repo.sandbox("commit", "-m", "work", "--push", status=1).stderr
    assert (
        "in 1 to origin git@github.com:team/app.git refs/heads/main: work" in told and "pre-push hook failed" in told and on_remote(repo, "main") == ["start"]
    )
    repo.commit({"work.txt": "good"}).sandbox("commit", "--push")
    assert on_remote(repo, "main") == ["start", "work", "start"]


def test_git_lfs_files_are_pushed_though_their_hook_is_in_a_sandbox(repo):
    repo.host("git lfs install --local; git lfs track '*.bin'; git init -q --bare ../remote.git; git remote add origin file://$PWD/../remote.git")
    repo.commit({}).run("echo large > a.bin")
    repo.sandbox("commit", "-m", "work", "--push")
    assert repo.host("cat ../remote.git/lfs/objects/*/*/*") == "large\n"
