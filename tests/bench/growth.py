"""Time and memory at ten times each size that a user's work can have."""

import os
import statistics

from measure import measured, milliseconds, repeat_only_run
from repo import Repo

WARM_RUN = ["run", "--", "true"]


def with_files(repo, count):
    repo.commit({f"d{i // 100}/f{i}": f"line {i}\n" * 100 for i in range(count)})
    return WARM_RUN, None


def first_run(repo, count):
    with_files(repo, count)
    return WARM_RUN, "git-sandbox volumes reset --dependencies --yes; rm -rf .git/sandbox/trees"


def with_changed_files(repo, count):
    repo.commit({"a": "a"})
    return ["--on-exit", "revert", "run", "--", "bash", "-c", f"mkdir new; for i in $(seq {count}); do echo $RANDOM $i > new/$i; done"], None


def with_dependencies(repo, count):
    repo.commit({".gitignore": "node_modules\n", "package.json": {}})
    for i in range(count):
        repo.write(f"node_modules/p{i // 20}/{i}.js", f"line {i:14}\n" * 200)
    return WARM_RUN, "git-sandbox volumes reset --dependencies --yes"


def with_large_file(repo, megabytes):
    repo.commit({"a": "a"})
    return ["--on-exit", "revert", "run", "--", "sh", "-c", f"head -c {megabytes}000000 /dev/urandom > large"], None


def with_history(repo, count):
    commits = (f"commit refs/heads/main\ncommitter a <a@b> {i} +0000\ndata 0\nM 644 inline f{i % 100}\ndata 32\n{os.urandom(16).hex()}\n" for i in range(count))
    repo.write("../commits", "".join(commits)).host("git fast-import --quiet < ../commits; git reset -q --hard")
    return WARM_RUN, None


def with_runs(repo, count):
    repo.commit({"a": "a"}).run("true")
    repeat_only_run(repo, count)
    return WARM_RUN, None


SIZES = [
    ("a warm run with {} files", with_files, 10_000),
    ("a first run with {} files", first_run, 10_000),
    ("a first run with {} files in `node_modules`", with_dependencies, 5000),
    ("a run that writes {} files, and its revert", with_changed_files, 2000),
    ("a run that writes a file of {} MB, and its revert", with_large_file, 50),
    ("a warm run with {} commits", with_history, 5000),
    ("a warm run after {} others", with_runs, 100),
]


def bench_growth(setup):
    def measure(make, size):
        with Repo(setup) as repo:
            words, prepare = make(repo, size)
            repo.run("true", timeout=900)
            rounds = [measured(repo, ["git-sandbox", *words], prepare) for _ in range(3)]
            repo.sandbox("volumes", "reset", "--dependencies", "--yes")
            return map(statistics.median, zip(*rounds))

    for what, make, size in SIZES:
        (time, peak), (small_time, small_peak) = measure(make, 10 * size), measure(make, size)
        print(
            f"| {what.format(f'{10 * size:,}')}, beside {size:,} | {milliseconds(time)}, {peak:.0f} MB | {milliseconds(small_time)}, {small_peak:.0f} MB "
            f"| {time / small_time:.3g}×, {peak / small_peak:.3g}× | 10× |",
            flush=True,
        )
