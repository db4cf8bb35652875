"""What all parts of the benchmark share."""

import json
import re
import statistics
import subprocess
import time
from pathlib import Path

from repo import Repo


def timed(repo, command, prepare=None):
    if prepare:
        repo.host(prepare)
    started = time.perf_counter()
    result = subprocess.run(command, cwd=repo.path, env=repo.environment, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert result.returncode <= 1, result.stderr
    return time.perf_counter() - started


def milliseconds(seconds):
    return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"


def compare(repo, what, ours, baselines, goal, rounds=15, prepare=None):
    """Medians of rounds in which the two take turns. The baseline is the sum of its commands."""
    pairs = [(timed(repo, ["git-sandbox", *ours], prepare), sum(timed(repo, command, prepare) for command in baselines)) for _ in range(rounds)]
    report(what, pairs, goal)


def report(what, pairs, goal):
    mine, theirs = (statistics.median(column) for column in zip(*pairs))
    print(f"| {what} | {milliseconds(mine)} | {milliseconds(theirs)} | {mine / theirs:.3g}× | {goal} |", flush=True)


def measured(repo, command, prepare=None):
    """Its time, and the peak of its largest process in MB. GNU time tells that, since a child of ours starts with our own peak."""
    seconds = timed(repo, ["/usr/bin/time", "--quiet", "--format=%M", f"--output={repo.top}/peak", *command], prepare)
    return seconds, int(repo.read("../peak")) / 1024


def peak_memory(repo, what, *arguments):
    print(f"| peak memory, {what} | {measured(repo, ['git-sandbox', *arguments])[1]:.0f} MB | | | 200 MB |", flush=True)


def bare_command(repo):
    """The engine's command with the same flags and mounts, and `true` in place of our init."""
    plan = repo.json("--dry-run", "run", "--", "true")
    command = plan["command"][: plan["command"].index(plan["image"]) + 1] + ["true"]
    for source in map(Path, re.findall(r"type=bind,source=([^,]+)", "\n".join(command))):
        source.parent.mkdir(parents=True, exist_ok=True)
        if source.parent.name == "in":
            source.touch()
        else:
            source.mkdir(exist_ok=True)
    return command


def small_repo(setup):
    repo = Repo(setup).commit({".gitignore": "dist\n"} | {f"d{i % 20}/f{i}": f"line {i}\n" * 200 for i in range(200)})
    repo.host("git gc -q")
    return repo


def repeat_only_run(repo, count):
    """One real run stands for all in the journal."""
    lines = [json.loads(line) for line in repo.read(".git/sandbox/journal").splitlines()]
    repo.write(".git/sandbox/journal", "".join(json.dumps(line | {"number": n, "run": n, "id": n}) + "\n" for n in range(1, count + 1) for line in lines))
