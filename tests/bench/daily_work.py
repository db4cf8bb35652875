"""What a user waits for many times a day: a second copy, a build, and a commit."""

import json
import shutil
from pathlib import Path

from measure import bare_command, compare, milliseconds, report, small_repo, timed
from mock_model import MockModel
from repo import Repo

WARM_RUN = ["git-sandbox", "run", "--", "true"]


def cloned(setup, source):
    repo = Repo(setup)
    repo.host(f"git fetch -q --depth=50 {source} HEAD; git reset -q --hard FETCH_HEAD", timeout=900)
    return repo


def second_copies(repo, name, edited):
    """The isolated run before each is reverted, so nothing that it installed may be used again."""
    repo.sandbox("scan", "--accept", ".", status=None)
    repo.run("true", timeout=1500)
    spoil = f"git-sandbox --isolate --on-exit revert run -- sh -c 'date >> {edited}; date > node_modules/spoilt'"
    isolated = ["git-sandbox", "--isolate", "run", "--", "test", "!", "-e", "node_modules/spoilt"]
    repo.host(spoil, timeout=1500)
    repo.execute(isolated)
    report(f"{name}: a repeat `--isolate`, beside a plain warm run", [(timed(repo, isolated, spoil), timed(repo, WARM_RUN)) for _ in range(9)], "1.5×")

    repo.write(".git/hooks/pre-commit", "#!/bin/sh\ntest -d node_modules\n", 0o755)
    edit = f"git-sandbox run -- sh -c 'date +%N >> {edited}'"
    for what, words in [("`--test`", ["review", "--test", "test -d node_modules"]), ("a commit with a hook", ["commit", "-m", "edit"])]:
        pairs = []
        for _ in range(9):
            pairs.append((timed(repo, ["git-sandbox", *words], edit), timed(repo, WARM_RUN, "git commit -qnam rest || true")))
        report(f"{name}: {what}, beside the same", pairs, "1.5×")


def bench_second_copy(setup):
    with small_repo(setup) as repo:
        repo.commit({".gitignore": "node_modules\n", "package.json": {}})
        for i in range(20_000):
            repo.write(f"node_modules/p{i % 1000}/{i}.js", f"line {i:14}\n" * 200)
        second_copies(repo, "20,000 files in `node_modules`", "d0/f0")
        repo.sandbox("volumes", "reset", "--dependencies", "--yes")


def bench_vite(setup, source):
    """Its build needs Node.js 22 or later on the PATH. The sandbox gets the same version."""
    with cloned(setup, source) as repo:
        repo.environment["PATH"] = f"{Path(shutil.which('node')).parent}:{repo.environment['PATH']}"
        repo.host(f"npm install -g --prefix ~/tools {json.loads(repo.read('package.json'))['packageManager']}")
        repo.environment["PATH"] = f"{repo.home}/tools/bin:{repo.environment['PATH']}"
        repo.host("pnpm install --frozen-lockfile --ignore-scripts; pnpm build", timeout=1500)
        repo.configure({"run.find_tools": "true", "tools.node": json.dumps(repo.host("node --version").strip("v\n"))})
        second_copies(repo, "vite", "README.md")
        work = ["bash", "-c", "pnpm build && pnpm test-unit packages/vite/src/node/__tests__/{utils,config,build}.spec.ts || exit 2"]
        compare(repo, "vite: its build and three files of tests, beside the same outside", ["run", "--", *work], [work], "1.05×", 3)
        repo.sandbox("volumes", "reset", "--dependencies", "--yes")


def bench_commit(setup, source):
    """axios has husky and commitlint. lint-staged is added, with ESLint."""
    with cloned(setup, source) as repo:
        repo.host(
            """npm ci --ignore-scripts --no-audit; npm install --ignore-scripts --no-audit --save-dev lint-staged@15
            npm pkg set 'lint-staged[*.js]=eslint --fix'; npx husky install
            npx husky set .husky/pre-commit 'npx lint-staged'; npx husky set .husky/commit-msg 'npx commitlint --edit'
            git add -A; git commit -qnm 'chore: hooks'""",
            timeout=1500,
        )
        repo.sandbox("scan", "--accept", ".", status=None)
        repo.run("true", timeout=1500)
        edit = "date +//%N >> lib/utils.js"
        ours = ["sh", "-c", "git-sandbox commit -m 'fix: edit' || exit 2"]
        theirs = ["sh", "-c", "git commit -am 'fix: edit' || exit 2"]
        rounds = [(timed(repo, ours, f"git-sandbox run -- sh -c '{edit}'"), timed(repo, theirs, edit), timed(repo, bare_command(repo))) for _ in range(9)]
        start = milliseconds(sorted(one[2] for one in rounds)[4])
        report("axios: `commit` with husky and lint-staged, beside `git commit`", [one[:2] for one in rounds], f"1.5×, and {start} to start a container")
        repo.sandbox("volumes", "reset", "--dependencies", "--yes")


TALK = """import json, os, sys, urllib.request
for turn in range(int(sys.argv[-1]) + 1):
    body = {"model": "m", "tools": [{"name": "Edit"}], "messages": [{"role": "user", "content": f"edit number {turn}"}]}
    headers = {"authorization": "Bearer " + os.environ["ANTHROPIC_AUTH_TOKEN"], "content-type": "application/json"}
    urllib.request.urlopen(urllib.request.Request(os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages", json.dumps(body).encode(), headers)).read()
    if turn < int(sys.argv[-1]):
        print(turn, file=open(f"d{turn % 20}/f{turn % 200}", "a"), flush=True)
"""


def bench_by_prompt(setup):
    """A script stands in for the agent, and edits one of 200 files for each prompt."""

    def commit_of(steps):
        with small_repo(setup) as repo, MockModel({}) as model:
            repo.commit({"talk.py": TALK}).configure({"agents.claude.command": '["python3", "talk.py"]'})
            repo.sandbox("claude", steps, env={"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": model.url}, timeout=1500)
            seconds = timed(repo, ["git-sandbox", "commit", "--by-prompt"])
            assert int(repo.host("git rev-list --count HEAD")) == 2 + steps
            repo.sandbox("volumes", "reset", "--dependencies", "--yes")
            return seconds

    report("`commit --by-prompt` of 1,000 steps with a prompt each, beside 100", [(commit_of(1000), commit_of(100))], "10×")
