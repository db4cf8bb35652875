#!/usr/bin/python3
"""Makes format-N.tar.xz: a repository for each state that a run can be in, by the release that wrote that format.

    GIT_SANDBOX_PROGRAM=PROGRAM tests/data/make_released.py N IMAGE

PROGRAM is built from commit f011ce4 for format 1, and from 16c14e8 for format 2. IMAGE is one of that release's, which
the tests' Docker engine has.
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import setups
from repo import Repo

WORK = "echo agent > committed; git add committed; git commit -qm agent; echo agent >> tracked; echo agent > new; rm mine.log"
RUN = f"git sandbox run -- sh -c '{WORK}'"
ISOLATED = RUN.replace("run --", "--isolate run --")
UNDECIDED = f"git sandbox --on-exit commit run -- sh -c '{WORK}; git init -q nested; false' || true"
STORIES = {
    "start": "true",
    "unchanged": "git sandbox run -- true",
    "undecided": UNDECIDED,
    "picked": f"{UNDECIDED}; git sandbox revert --yes -- new",
    "kept": RUN,
    "committed": f"{RUN}; git sandbox commit -m rest",
    "reverted": f"{RUN}; git sandbox revert --yes",
    "open": f"git sandbox snapshot; {WORK}",
    "isolated": ISOLATED,
    "applied": f"{ISOLATED}; git sandbox apply",
    "branched": f"{ISOLATED}; git sandbox commit --branch result -m rest",
    "crashed": "true",
}
SINCE_FORMAT_2 = {
    "crashed-isolated": "true",
    "undone": f"{RUN}; git sandbox commit -m rest; git sandbox undo",
    "masked": f"echo DB_PASS=hunter2 > .env; git sandbox run -- sh -c '{WORK}; echo PORT=1 >> .env'; rm .env",
}


def make(story: str, script: str, image: str, target: Path) -> None:
    with Repo(setups.setup_named("docker-root")).configure({"container.image": f'"{image}"'}) as repo:
        repo.environment |= {"GIT_AUTHOR_DATE": "@1 +0000", "GIT_COMMITTER_DATE": "@1 +0000"}
        repo.commit({"tracked": "one\n", ".gitignore": "*.log\n"}).write("mine", "mine\n").write("mine.log", "mine\n").host(script)
        if story.startswith("crashed"):
            repo.start(WORK, *["--isolate"] * story.endswith("isolated")).kill()
            repo.wait_for_no_container()
        elif story != "start":
            repo.host("git sandbox --format json show 1 > ../show.json; git sandbox --format json list > ../list.json")
        # These describe the machine, and no later command reads them.
        repo.host("rm -rf .git/hooks .git/sandbox/runs/*/log .git/sandbox/runs/*/in .git/sandbox/runs/*/reserve")
        shutil.copytree(repo.top, target, symlinks=True, ignore=shutil.ignore_patterns("home"))
        repo.sandbox("volumes", "reset", "--yes")


version, image_name = sys.argv[1:]
stories = STORIES if version == "1" else STORIES | SINCE_FORMAT_2
with setups.cleanup, tempfile.TemporaryDirectory() as scratch:
    setups.docker_engine().start_closed()
    for name, story_script in stories.items():
        make(name, story_script, image_name, Path(scratch, name))
    archive = Path(__file__).with_name(f"format-{version}.tar.xz")
    subprocess.run(["tar", "-C", scratch, "--numeric-owner", "-cJf", archive, *stories], check=True)
