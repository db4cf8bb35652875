#!/usr/bin/python3
"""Measures each goal beside its baseline, and prints the table of docs/performance.md.

    tests/bench/bench.py [--linux FOLDER] [--gitleaks PROGRAM] [--release PROGRAM] [--clones FOLDER] [PART]...

--linux names Debian's linux-source, unpacked, and --release the program of commit 16c14e8, whose agent worked in the
work tree itself. --clones names a folder with public repositories as OWNER/NAME: motdotla/dotenv, vitejs/vite,
axios/axios, and those in public_repositories.py. Without one of these, its rows are left out.

The parts are tree, scan and audit, which need no engine; run, install, network, steps, copy, tools, containers, lists,
agent, attempts, again, vite, commit, prompts and growth; and, only by name, stress, cluster and repositories. The
cluster needs what tests/machines/kubernetes.sh installs. Peaks need GNU time, and the scan needs ripgrep.
"""

import argparse
import contextlib
import ctypes
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "support"))

import setups
from cluster import Cluster
from daily_work import bench_by_prompt, bench_commit, bench_second_copy, bench_vite
from growth import bench_growth
from images import tun_device, with_engine_inside
from measure import bare_command, compare, milliseconds, peak_memory, repeat_only_run, report, small_repo, timed
from mock_model import FINAL_WORDS, MockModel
from package_services import PackageServices
from public_repositories import bench_public_repositories
from repo import Repo
from servers import Server


def change_ten(repo):
    return f"for file in {' '.join(repo.host('git ls-files kernel/*.c').split()[:10])}; do date +%N >> $file; done"


def bench_tree(setup, large):
    status = ["git", "status"]
    if large:
        change = change_ten(large)
        compare(large, "Linux: a snapshot with 10 changed files", ["snapshot"], [status], "1.2×", prepare=change)
        compare(large, "Linux: the review after 10 changed files", ["review"], [status], "1.5×", prepare=change)
        compare(large, "Linux: a revert of 10 files", ["revert", "--yes"], [["git", "stash", "-u"]], "1×", 9, f"git-sandbox snapshot; {change}")
        compare(
            large,
            "Linux: the first snapshot of a clean clone",
            ["snapshot"],
            [status],
            "2×",
            11,
            "git checkout -q .; sleep 1; git status; rm -rf .git/sandbox/trees",
        )
        large.host(f"git-sandbox snapshot; {change}")
        peak_memory(large, "Linux: a revert", "revert", "--yes")
    with Repo(setup) as repo:
        repo.commit({"a": "a"}).sandbox("snapshot")
        for i in range(200_000):
            repo.write(f"d{i % 500}/f{i}", f"line {i}\n")
        print(f"| the review after 200,000 new files | {milliseconds(timed(repo, ['git-sandbox', 'review']))} | | | 10 s |", flush=True)
        repo.sandbox("keep")
        compare(repo, "their `diff`, beside `git diff`", ["diff"], [["git", "diff", "refs/sandbox/1/before", "refs/sandbox/1/after"]], "1.5×", 5)
    with Repo(setup) as repo:
        repo.host(
            "for i in $(seq 1000); do printf 'commit refs/heads/main\\ncommitter a <a@b> 1 +0000\\ndata 1\\nx\\n'; "
            "done | git fast-import --quiet; git-sandbox snapshot"
        )
        repeat_only_run(repo, 1000)
        assert len(repo.json("list")) == 1000
        compare(repo, "`list` with 1,000 runs", ["list"], [["git", "log", "-1000"]], "2×", 41)
        compare(repo, "starting the program, beside starting git", ["--version"], [["git", "--version"]], "", 41)


def bench_warm_run(repo, name, statuses):
    repo.sandbox("scan", "--accept", ".", status=None)
    repo.run("true")
    compare(repo, f"{name}: a warm run of `true`", ["run", "--", "true"], [bare_command(repo)] + [["git", "status"]] * statuses, "1.15×")
    repo.sandbox("volumes", "reset", "--yes")


def bench_tools(setup):
    with Repo(setup) as repo:
        repo.commit({".nvmrc": "22", "package.json": {"packageManager": "pnpm@10.13.1"}}).configure({"run.find_tools": "true"}).run("true", timeout=1500)
        repo.write(
            "../plain/git-sandbox/config.toml", repo.read(repo.home / ".config/git-sandbox/config.toml").replace("find_tools = true", "find_tools = false")
        )
        without = ["env", f"XDG_CONFIG_HOME={repo.top}/plain", f"XDG_CACHE_HOME={repo.top}/cache", "git-sandbox", "run", "--", "true"]
        repo.execute(without)
        compare(repo, "a warm run with Node.js 22 and pnpm, beside one with no tools", ["run", "--", "true"], [without], "20 ms more", 21)
        repo.sandbox("volumes", "reset", "--yes")


def bench_containers(name):
    with Repo(with_engine_inside(name)) as repo:
        repo.commit({"a": "a"}).configure({"container.tun_device": tun_device()}).run("true", "--containers")
        what = f"a warm run with `--containers` that does not use them, on {repo.setup.engine}, beside one without"
        compare(repo, what, ["--containers", "run", "--", "true"], [["git-sandbox", "run", "--", "true"]], "50 ms more", 21)
        repo.sandbox("volumes", "reset", "--yes")


def bench_install(setup, project):
    """OSV is a mock, which takes a fixed 200 ms for each answer."""

    class Distant(PackageServices):
        def answer(self, request):
            time.sleep(0.2)
            super().answer(request)

    with Repo(setup) as repo, Distant([], {}) as osv:
        repo.configure({"audit.offline": "false", "audit.osv_url": f'"{osv.url}/osv"'})
        repo.commit({name: repo.host(f"git -C {project} show HEAD:{name}") for name in ["package.json", "package-lock.json"]} | {".gitignore": "node_modules"})
        fresh = "git reset -q --hard; git clean -qdfx; rm -rf ~/.npm $XDG_CACHE_HOME/git-sandbox/lookups; git-sandbox volumes reset --yes"
        install = ["npm", "ci", "--no-audit", "--no-fund", "--ignore-scripts"]
        repo.host(fresh)
        repo.sandbox("run", "--", *install, timeout=900)
        what = f"`npm ci`, {len(repo.json('show')['fetched'])} packages and no cache, beside the same outside"
        compare(repo, what, ["run", "--", *install], [install], "1.1×", 5, fresh)
        repo.host(fresh)


def bench_run(setup, large):
    with small_repo(setup) as repo:
        for i in range(10):
            repo.write(f"untracked/{i}", os.urandom(100_000))
        bench_warm_run(repo, "small", 0)
        for i in range(2000):
            repo.write(f"dist/{i % 20}/{i}", os.urandom(100_000))
        bench_warm_run(repo, "small, with 200 MB of build output in 2,000 files", 0)
    with Repo(setup) as repo, Repo(setup) as bare:
        for each in (repo, bare):
            each.commit({".gitignore": "node_modules\ntarget\n", "package.json": {}, "Cargo.toml": ""})
        for i in range(50_000):
            repo.write(f"node_modules/p{i % 1000}/{i}.js", f"line {i:14}\n" * 1000)
        for i in range(2000):
            repo.write(f"target/debug/{i % 20}/{i}.o", os.urandom(1_000_000))
        repo.run("true", timeout=900)
        compare(
            repo,
            "a warm run with 1 GB of `node_modules` and 2 GB of `target`, beside one without",
            ["run", "--", "true"],
            [["git", "-C", bare.path, "sandbox", "run", "--", "true"]],
            "1.15×",
        )
        for each in (repo, bare):
            each.sandbox("volumes", "reset", "--yes")
    if large:
        bench_warm_run(large, "Linux", 2)
        large.host("rm -rf .git/sandbox/trees")
        for name in ("first", "warm"):
            peak_memory(large, f"Linux: a {name} run", "run", "--", "sh", "-c", change_ten(large))
        large.host("git checkout -q .; sleep 1; git status")
        large.sandbox("volumes", "reset", "--yes")


def bench_beside_release(repo, name, release):
    """The release has a clone of its own, since it cannot read this one's journal."""
    repo.host("git clone -q . ../for-release; sleep 1; git -C ../for-release status", timeout=900)
    older = ["env", "-C", repo.top / "for-release", f"XDG_CACHE_HOME={repo.top}/cache", release]
    for program in (["git-sandbox"], older):
        repo.execute([*program, "scan", "--accept", "."], status=None)
        for _ in range(2):
            repo.execute([*program, "run", "--", "true"], timeout=900)
    compare(repo, f"{name}: a warm run of `true`, beside the release's", ["run", "--", "true"], [[*older, "run", "--", "true"]], "1.1×", 31)
    repo.execute([*older, "volumes", "reset", "--yes"])
    repo.host("rm -rf ../for-release")


def bench_first_run(large):
    pairs = []
    for _ in range(3):
        fresh = "git-sandbox volumes reset --dependencies --yes; rm -rf ../copied .git/sandbox/trees; sync"
        pairs.append((timed(large, ["git-sandbox", "run", "--", "true"], fresh), timed(large, ["sh", "-c", "mkdir ../copied; cp -a * ../copied"], "sync")))
    large.host("rm -rf ../copied")
    report("Linux: the first run, beside `cp -a`", pairs, "2×")


def processor_time(process, container):
    """Of our process, its children, and all in the container, in seconds."""
    family = [str(process.pid), container]
    ticks = 0
    for pid in family:
        with contextlib.suppress(OSError):
            ticks += sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
            family += [child for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()]
    return ticks / os.sysconf("SC_CLK_TCK")


def bench_exchange(large):
    """Each side writes the time into a file, and the other side sees when it has come."""
    script = """while read -r side name; do
        if [ $side = out ]; then date +%s.%N > $name; else until [ -s $name ]; do sleep 0.01; done; date +%s.%N; fi; done"""
    live = large.spawn("run", "--", "bash", "-c", f"echo ready; {script}")
    assert live.stdout.readline() == "ready\n"
    outwards, inwards = [], []
    for i in range(9):
        time.sleep(1)
        print("out", f"kernel/out{i}", file=live.stdin, flush=True)
        setups.wait_until(lambda name=f"kernel/out{i}": large.exists(name) and large.read(name))
        outwards.append(time.time() - float(large.read(f"kernel/out{i}")))
        print("in", f"kernel/in{i}", file=live.stdin, flush=True)
        time.sleep(1)
        saved = time.time()
        large.write(f"kernel/in{i}", "edit")
        inwards.append(float(live.stdout.readline()) - saved)
    for what, times in [("the agent's edit reaches the tree", outwards), ("the user's edit reaches the copy", inwards)]:
        print(f"| Linux: {what}; the median and the slowest of 9 | {milliseconds(statistics.median(times))}, {milliseconds(max(times))} | | | 1 s |")
    time.sleep(2)
    init = large.engine("inspect", "--format", "{{.State.Pid}}", *large.containers()).strip()
    before = processor_time(live, init)
    time.sleep(20)
    print(f"| Linux: an idle run's share of a core, over 20 s | {(processor_time(live, init) - before) / 20:.1%} | | | 2% |")
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{live.pid}/status").read_text())[1])
    print(f"| peak memory, Linux: that run | {peak / 1024:.0f} MB | | | 200 MB |", flush=True)
    live.communicate()
    large.host("rm kernel/in? kernel/out?")


def bench_copy(setup, large, release):
    for name, repo in [("small", setups.cleanup.enter_context(small_repo(setup))), ("Linux", large)]:
        if repo and release:
            bench_beside_release(repo, name, release)
    if large:
        large.sandbox("scan", "--accept", ".", status=None)
        bench_first_run(large)
        bench_exchange(large)
        large.sandbox("volumes", "reset", "--yes")


def bench_agent(setup):
    """All of it is in the network namespace with no way out, where a bare container can reach the mock too."""
    setups.closed_network()
    with open("/proc/thread-self/ns/net") as own, open(f"/run/netns/{setups.NAMESPACE}") as closed, Repo(setup) as repo:
        assert ctypes.CDLL(None).setns(closed.fileno(), 0) == 0
        repo.host("ip address replace 10.202.0.1/32 dev lo")
        with MockModel("true", address="10.202.0.1") as model:
            variables = {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": model.url}
            repo.commit({"a": "a"}).environment |= variables
            plan = repo.json("--dry-run", "claude")
            variables |= {"IS_SANDBOX": "1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
            bare = [
                setup.engine,
                "run",
                "--rm",
                *(word for word in plan["command"] if word.startswith(("--runtime=", "--ulimit="))),
                f"--volume={repo.path}:/work",
                f"--volume={repo.make_folder(repo.top / 'agent')}:/home/agent",
                "--workdir=/work",
                *(f"--env={name}={value}" for name, value in variables.items()),
                plan["image"],
                "claude",
                "--dangerously-skip-permissions",
                "-p",
                "go",
            ]
            assert FINAL_WORDS in repo.execute(bare).stdout and FINAL_WORDS in repo.sandbox("claude", "-p", "go").stdout
            compare(repo, f"a warm `claude -p` of one command on {setup.engine}, beside the same in a bare container", ["claude", "-p", "go"], [bare], "1.1×")
            compare(
                repo,
                f"the same on {setup.engine}, beside one with your machine's network",
                ["claude", "-p", "go"],
                [[*bare[:2], "--network=host", *bare[2:]]],
                "",
            )
        repo.sandbox("volumes", "reset", "--yes")
        assert ctypes.CDLL(None).setns(own.fileno(), 0) == 0


def bench_steps(setup, large):
    """Claude Code edits one file in each of 200 turns. One round each."""

    class Slow(MockModel):
        def answer(self, request):
            time.sleep(1)
            super().answer(request)

    def measure(repo, name):
        repo.sandbox("scan", "--accept", ".", status=None)
        files = repo.host("git ls-files '*.c' | head -200").split()

        def size():
            return int(repo.host("du -sk .git").split()[0])

        results = {}
        for steps, turns in [("false", 1), ("false", 200), ("true", 200)]:
            with Slow({"edit the files": [f"date +%N >> {file}" for file in files[:turns]]}) as model:
                repo.configure({"run.steps": steps}).environment |= {"ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": model.url}
                before = size()
                results[steps] = timed(repo, ["git-sandbox", "claude", "-p", "edit the files"]), size() - before
            assert len(repo.json("show")["files"]) == turns and len(repo.json("log")) == turns * (steps == "true")
            repo.sandbox("revert", "--yes")
        (mine, stored), (theirs, without) = results["true"], results["false"]
        print(f"| {name}: 200 turns, beside the same with no steps | {mine:.1f} s | {theirs:.1f} s | {mine / theirs:.3f}× | 1.02× |")
        print(f"| {name}: the disk that a step takes | {(stored - without) / 200:.0f} KiB | | | not more for a larger tree |", flush=True)
        repo.sandbox("volumes", "reset", "--yes")

    with Repo(setup) as repo:
        measure(repo.commit({f"d{i % 50}/f{i}.c": f"line {i}\n" * 200 for i in range(2000)}), "2,000 files")
    if large:
        measure(large, "Linux")


def bench_scan(setup, large, gitleaks):
    if large:
        compare(
            large, "Linux: an uncached scan, beside `rg -uuu -c`", ["scan", "--no-cache"], [["rg", "-uuu", "-c", "-g", "!.git", "one_literal", "."]], "1.5×", 9
        )
        if gitleaks:
            compare(large, "Linux: an uncached scan, beside gitleaks", ["scan", "--no-cache"], [[gitleaks, "detect", "--no-git"]], "0.005×", 1)
        compare(large, "Linux: a repeat scan, beside `git status --ignored`", ["scan"], [["git", "status", "--ignored"]], "1.5×")
        peak_memory(large, "Linux: an uncached scan", "scan", "--no-cache")
    with Repo(setup) as repo:
        piece = "api_key=token:secret sk-ghp_ ://a:b eyJ "
        repo.write("short", piece * 250_000).write("long", piece * 2_500_000)
        compare(repo, "a 100 MB line of keywords, beside 10 MB", ["scan", "--no-cache", "long"], [["git-sandbox", "scan", "--no-cache", "short"]], "10×", 9)


def bench_audit(setup):
    def lockfile(version):
        def entry(name):
            return {"version": version, "resolved": f"https://r.test/{name}/-/{name}-{version}.tgz", "integrity": "sha512-" + "a" * 88}

        return {"package-lock.json": {"packages": {f"node_modules/p{i}": entry(f"p{i}") for i in range(50_000)}}}

    with Repo(setup) as repo:
        repo.commit(lockfile("1.0.0")).commit(lockfile("1.0.1"))
        compare(repo, "an audit of 50,000 changed packages, beside `git diff`", ["audit", "HEAD~", "HEAD"], [["git", "diff", "HEAD~", "HEAD"]], "under 1 s", 9)


def bench_network(setup):
    size = 400 << 20

    def answer(request):
        if request.path == "/small":
            return request.reply("x")
        request.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % size)
        for _ in range(size >> 20):
            request.wfile.write(bytes(1 << 20))

    client = Path(__file__).with_name("client.py")
    with Repo(setup) as repo, Server(answer) as server:
        repo.write("client.py", client.read_text())
        direct = json.loads(subprocess.check_output([sys.executable, client, str(server.port), str(server.port)]))
        live = repo.start("true")
        # In the direction of a download.
        bare = size / statistics.median(
            timed(repo, ["sh", "-c", f"head -c {size} /dev/zero | {setup.engine} exec -i {repo.containers()[0]} sh -c 'cat > /dev/null'"]) for _ in range(5)
        )
        live.communicate()
        # Any named runtime gets the link that VMs and remote engines get.
        for link, flags in [("socket", []), ("`exec`", ["--runtime", "runc"])]:
            rounds = [json.loads(repo.run(f"python3 client.py ${{http_proxy##*:}} {server.port}", "--allow", server.url, *flags).stdout) for _ in range(5)]
            ours = {key: statistics.median(one[key] for one in rounds) for key in rounds[0]}
            print(
                f"| {link} link: a download, beside the same into a bare `exec` | {ours['rate'] / 1e6:.0f} MB/s | "
                f"{bare / 1e6:.0f} MB/s | {ours['rate'] / bare:.2f}× | 0.8× or more |"
            )
            print(
                f"| {link} link: a request, beside the same outside | {milliseconds(ours['request'])} | {milliseconds(direct['request'])} | | under 2 ms more |"
            )
            print(
                f"| {link} link: 500 connections at once, and one stalled | {milliseconds(ours['crowd'])} | {milliseconds(direct['crowd'])} | | all answered |"
            )
        repo.sandbox("volumes", "reset", "--yes")


STAMP = ["sh", "-c", "date +%s.%N; sleep 3"]


def bench_lists(setup):
    """The newest version is young, so each list has to be rewritten."""
    versions = {f"1.0.{number}": {"dependencies": {f"package-{other}": "^1.0.0" for other in range(500)}} for number in range(4000)}
    times = dict.fromkeys(versions, "2020-01-01T00:00:00Z") | {"1.0.3999": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())}
    packument = json.dumps({"dist-tags": {"latest": "1.0.3999"}, "versions": versions, "time": times}).encode()
    with Repo(setup) as repo, Server(lambda request: request.reply(packument)) as server:
        repo.configure({"network.registries.npm": f'["{server.url}"]'})
        for count in [1, 8, 40]:
            live = repo.start(
                f"""seq {count} | xargs -P {count} -I N sh -c "curl -s --noproxy '' {server.url}/pN | """
                f"""tr -s , '\\n' | grep -c latest.*3998" | grep -cx 1 | grep -qx {count}"""
            )
            peak = int(Path(f"/proc/{live.pid}/status").read_text().partition("VmHWM:")[2].split()[0])
            live.communicate()
            print(f"| peak memory with {count} of npm's lists at once, of {len(packument) >> 20} MiB each | {peak / 1024:.0f} MB | | | 256 MB |", flush=True)


def eight_attempts(repo, *flags):
    """Until the last one's command runs."""
    started = time.time()
    runs = repo.json("--copies", 8, "--jobs", 8, *flags, "run", "--", *STAMP, timeout=900)
    return max(float(re.search(r"^\d+\.\d+$", repo.sandbox("logs", run["id"]).stdout, re.M)[0]) for run in runs) - started


def fifty_links(repo, where, *flags):
    """Memory that processes share is counted once."""
    process = repo.spawn("--copies", "50", "--jobs", "50", *flags, "run", "--", "sleep", "900")
    process.stdin.close()
    started = list(itertools.islice((line for line in process.stderr if re.search(" (working|failed) ", line)), 50))
    time.sleep(5)
    sizes = {}
    family = [str(process.pid)]
    for pid in family:
        with contextlib.suppress(OSError, TypeError):
            family += repo.host(f"pgrep -P {pid} || true").split()
            sizes.setdefault(Path(f"/proc/{pid}/comm").read_text().strip(), []).append(
                int(re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[1]) / 1024
            )
    process.terminate()
    process.stderr.read()
    assert sum(" working " in line for line in started) == 50, started
    own, total = sum(sizes["git-sandbox"]), sum(map(sum, sizes.values()))
    print(f"| 50 live links on {where}: our processes, and with the engine's clients | {own:.0f} MB, {total:.0f} MB | | | 300 MB |", flush=True)


def bench_attempts(setup):
    with small_repo(setup) as repo:
        repo.run("true")
        # Podman 4.3 can deadlock where containers that share volumes start at once.
        left_out = r"--name=.*|--mount=type=volume.*" if setup.engine == "podman" else "--name=.*"
        bare = [word for word in "\0".join(bare_command(repo)[:-1]).replace("--mount\0", "--mount=").split("\0") if not re.fullmatch(left_out, word)] + STAMP

        def eight_bare():
            started = time.time()
            return max(float(process.communicate()[0]) for process in [repo.spawn_program(bare) for _ in range(8)]) - started

        report(f"8 attempts start on {setup.engine}, beside 8 bare containers", [(eight_attempts(repo), eight_bare()) for _ in range(5)], "1.5×")
        fifty_links(repo, setup.engine)
        repo.sandbox("volumes", "reset", "--yes")


def bench_cluster():
    with Cluster() as cluster, Repo(setups.setup_named("podman-root")) as repo:
        cluster.add_node().use_in(repo).commit({f"d{i % 20}/f{i}": f"line {i}\n" * 200 for i in range(200)})
        repo.configure({"container.memory": '"256m"'})
        image = repo.json("image", "push", timeout=1500)[0]
        repo.run("true", timeout=900)

        def eight_bare():
            setups.wait_until(lambda: not cluster.things())
            started = time.time()
            pod = {"restartPolicy": "Never", "containers": [{"name": "bare", "image": image, "command": STAMP}]}
            cluster.create(
                {
                    "apiVersion": "v1",
                    "kind": "List",
                    "items": [
                        {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": f"bare{i}"}, "spec": {"template": {"spec": pod}}} for i in range(8)
                    ],
                },
                "-n",
                "baseline",
            )
            cluster.kubectl("-n", "baseline", "wait", "--for=condition=complete", "jobs", "--all", "--timeout=120s")
            last = max(float(cluster.kubectl("-n", "baseline", "logs", f"job/bare{i}")) for i in range(8))
            cluster.kubectl("-n", "baseline", "delete", "jobs", "--all", "--cascade=foreground")
            return last - started

        report("8 attempts start on a cluster, beside 8 bare Jobs", [(eight_attempts(repo, "--cpus", 0.4), eight_bare()) for _ in range(3)], "3×")
        fifty_links(repo, "a cluster", "--cpus", "0.03")


def traces(repo):
    """Containers, mounts, processes and temporary files, one a line."""
    files = "find ../tmp .git/sandbox/live -mindepth 1; find .git -name 'git-sandbox-*' -o -name '.draft*' -o -name 'tmp_*' -o -name in -o -name git"
    return {*repo.containers(), *repo.host(f"{files}; cat /proc/mounts; pgrep -l 'sandbox|shim|conmon|podman|runc' || true").splitlines()}


def bench_stress(setup):
    with Repo(setup) as repo:
        repo.commit({"a": "a"}).environment["TMPDIR"] = str(repo.make_folder(repo.top / "tmp"))
        repo.run("true")
        before = traces(repo)
        for run in range(200):
            repo.run(f"echo {run} > a; exit {run % 2}", "--on-exit", "revert", status=run % 2)
        time.sleep(2)
        assert traces(repo) <= before, traces(repo) - before
        print(f"| 200 runs in a row on {setup.engine} | nothing left behind | | | |", flush=True)
        repo.sandbox("volumes", "reset", "--yes")


def large_repo(setup, source):
    repo = setups.cleanup.enter_context(Repo(setup))
    shutil.copytree(source, repo.path, symlinks=True, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True, copy_function=shutil.copy)
    # Debian's copy ends by ignoring everything.
    repo.host("sed -i '/^\\/\\*$/d' .gitignore; git -c core.compression=1 -c core.bigFileThreshold=1 add -A; git -c gc.auto=0 commit -qm start", timeout=900)
    return repo


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--linux")
    parser.add_argument("--gitleaks")
    parser.add_argument("--release")
    parser.add_argument("--clones", type=Path)
    parser.add_argument("parts", nargs="*")
    options = parser.parse_args()
    with setups.cleanup:
        names = ["docker-root", "podman-root"] if setups.IS_ROOT else ["own"]
        setup = setups.setup_named(names[0])
        large = large_repo(setup, options.linux) if options.linux else None
        parts = {
            "tree": lambda: bench_tree(setup, large),
            "scan": lambda: bench_scan(setup, large, options.gitleaks),
            "audit": lambda: bench_audit(setup),
            "run": lambda: bench_run(setups.with_image(names[0]), large),
            "install": lambda: options.clones and bench_install(setups.with_image(names[0]), options.clones / "motdotla/dotenv"),
            "network": lambda: bench_network(setups.with_image(names[0])),
            "steps": lambda: bench_steps(setups.with_image(names[0]), large),
            "copy": lambda: bench_copy(setups.with_image(names[0]), large, options.release),
            "tools": lambda: bench_tools(setups.with_image(names[0])),
            "containers": lambda: [bench_containers(name) for name in names],
            "lists": lambda: bench_lists(setups.with_image(names[0])),
            "agent": lambda: setups.IS_ROOT and [bench_agent(setups.with_image(name)) for name in names],
            "attempts": lambda: [bench_attempts(setups.with_image(name)) for name in names],
            "again": lambda: bench_second_copy(setups.with_image(names[0])),
            "vite": lambda: options.clones and bench_vite(setups.with_image(names[0]), options.clones / "vitejs/vite"),
            "commit": lambda: options.clones and bench_commit(setups.with_image(names[0]), options.clones / "axios/axios"),
            "prompts": lambda: bench_by_prompt(setups.with_image(names[0])),
            "growth": lambda: bench_growth(setups.with_image(names[0])),
            "repositories": lambda: bench_public_repositories(setups.with_image(names[0]), options.clones),
            "cluster": bench_cluster,
            "stress": lambda: [bench_stress(setups.with_image(name)) for name in names],
        }
        print("| what | git-sandbox | baseline | ratio | goal |\n|---|---|---|---|---|")
        for part in options.parts or [name for name in parts if name not in ("cluster", "stress", "repositories")]:
            parts[part]()


if __name__ == "__main__":
    main()
