"""Runs on a real one-node cluster, as a user who has only the documented Role. kubernetes.sh starts this."""

import json
import os
import signal
import time

import pytest
from cluster import NODE, Cluster
from mock_model import FINAL_WORDS, MockModel
from repo import Repo
from servers import Server
from setups import STATE, setup_named, wait_until
from terminal import Terminal


def new_repo(cluster):
    repo = cluster.use_in(Repo(setup_named("podman-root")))
    repo.environment["XDG_CACHE_HOME"] = str(STATE / "cluster/cache")
    return repo.configure({"container.cpus": 1.0, "container.memory": '"1g"'})


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as started, new_repo(started.add_node()) as repo:
        repo.sandbox("image", "push", "claude", timeout=1500)
        repo.run("true", timeout=600)
        yield started


@pytest.fixture
def repo(cluster):
    with new_repo(cluster) as made:
        yield made.commit({"README.md": "one\n"})
    wait_until(lambda: not cluster.things(), 45)


def pod_name(cluster):
    return next(pod["metadata"]["name"] for pod in cluster.things("pods") if "deletionTimestamp" not in pod["metadata"])


def changed(repo):
    return [file["path"] for file in repo.json("show")["files"]]


def test_a_run_works_on_a_copy_and_its_streams_status_and_result_come_back(cluster, repo):
    repo.write("mine", "uncommitted ").write(".env", "DB_PASS=hunter2")
    with Server() as server:
        script = f"cat mine .env -; curl -s {server.url}; echo $TOKEN '$(A)' > /dev/stderr; rm README.md; git commit -qam gone; ln -s ../out link; exit 3"
        result = repo.run(script, "--allow", server.url, "--host-port", server.port, "--env", "TOKEN", env={"TOKEN": "it's $x"}, input=" typed ", status=3)
    assert result.stdout == "uncommitted DB_PASS=maskedm typed hello from the host" and "it's $x $(A)\n" in result.stderr
    assert not repo.exists("README.md") and not repo.exists("link") and repo.json("show")["notes"] == []
    repo.sandbox("commit", "-m", "link")
    assert repo.host("git log --format=%s; ls; cat .env") == "link\ngone\nstart\nlink\nmine\nDB_PASS=hunter2"
    assert repo.run("seq 1000000").stdout == "".join(f"{i}\n" for i in range(1, 1_000_001))


def test_the_layers_hold_and_doctor_sees_them(repo):
    checks = {check["name"]: (check["result"], check["seen"]) for check in repo.json("doctor")}
    assert [checks[name] for name in ["memory", "pids", "capabilities", "network policy"]] == [
        ("ok", "1 GiB"),
        ("ok", "1024"),
        ("ok", "0" * 16),
        ("ok", "enforced"),
    ]
    script = f"""test ! -e /run/secrets; ! curl -s --noproxy '*' -m 2 -k https://{NODE}:10250 || exit 9
        python3 -c 'import threading, time; [threading.Thread(target=time.sleep, args=[9], daemon=True).start() for _ in range(80)]'"""
    assert "can't start new thread" in repo.run(script, "--pids", 64, status=1).stderr


def test_sudo_works_at_the_baseline_level_and_is_refused_with_a_hint_at_the_restricted_one(repo):
    assert "--no-sudo" in repo.run("true", "--waive", "pids", status=125).stderr
    assert "dpkg" in repo.configure({"kubernetes.namespace": '"baseline"'}).run("sudo dpkg --version", "--waive", "pids").stdout


def test_claude_works_with_a_key_that_stays_here_and_each_command_is_a_step(repo):
    with MockModel({"go": ["env > one", "touch two"]}) as model:
        result = repo.sandbox(
            "--test", "test -e two", "claude", "-p", "go", env={"ANTHROPIC_API_KEY": "made-up-key", "ANTHROPIC_BASE_URL": model.url}, timeout=600
        )
        assert FINAL_WORDS in result.stdout and model.credentials() == {"made-up-key"}
    assert [[file["path"] for file in step["files"]] for step in repo.json("log")] == [["one"], ["two"]]
    assert "made-up-key" not in repo.sandbox("diff").stdout and repo.json("show")["test"]["exit_code"] == 0


def test_a_terminal_has_its_size_and_its_keys(repo):
    with Terminal(repo, "git sandbox shell") as terminal:
        terminal.expect("agent@sandbox").press("stty size", "Enter").expect("50 130").tmux("resize-window", "-x", "100", "-y", "40")
        terminal.press("sleep 1; stty size; sleep 600", "Enter").expect("40 100").press("C-c")
        assert repo.sandbox("shell", 1, input="pwd").stdout == f"{repo.path}\n"
        terminal.press("touch made; exit", "Enter").expect("[k]eep").press("k").expect("[ended with 0]")
    assert repo.exists("made")


def test_a_policy_that_is_not_enforced_stops_the_run_before_any_file_is_sent(cluster, repo):
    repo.write("large", os.urandom(2_000_000))
    sent, cluster.is_enforcing = cluster.relay.bytes["sent"], False
    try:
        result = repo.run("echo sta''rted", status=125)
    finally:
        cluster.is_enforcing = True
    assert "does not enforce the NetworkPolicy" in result.stderr and f"{NODE}:10250" in result.stderr and "started" not in result.stdout
    assert cluster.relay.bytes["sent"] - sent < 1_000_000 and repo.json("list") == []


def test_a_cluster_that_lets_a_pod_reach_its_own_node_needs_only_that_waived(cluster, repo):
    cluster.is_node_open = True
    try:
        told = repo.run("true", status=125).stderr
        assert "`--waive node`" in told and "bridge" not in told
        result = repo.run("head -c 200M /dev/zero > /dev/shm/a", "--waive", "node")
        assert "its node is open" in result.stderr
        cluster.is_enforcing = False
        assert "does not enforce the NetworkPolicy" in repo.run("true", "--waive", "node", status=125).stderr
    finally:
        cluster.is_node_open, cluster.is_enforcing = False, True


def test_another_policy_that_would_let_the_pod_out_stops_the_run(cluster, repo):
    cluster.create(
        {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "web"}, "spec": {"egress": [{"ports": [{"port": 80}]}]}},
        "-n",
        "restricted",
    )
    try:
        assert "the NetworkPolicy web would let the pod out" in repo.run("true", status=125).stderr
    finally:
        cluster.kubectl("-n", "restricted", "delete", "networkpolicy", "web")


def test_a_pod_that_cannot_start_says_why(repo):
    assert "image push" in repo.configure({"image.packages": '["unpushed"]'}).run("true", status=125).stderr
    errors = repo.configure({"image.packages": "[]", "kubernetes.start_timeout": '"3s"'}).run("true", "--memory", "900g", status=125).stderr
    assert "cannot be scheduled after 3 s" in errors and "Insufficient memory" in errors


def test_a_short_break_in_the_link_loses_nothing(cluster, repo):
    live = repo.spawn("run", "--", "bash", "-c", "for i in $(seq 100); do echo $i; sleep 0.1; done; touch late")
    assert live.stdout.readline() == "1\n"
    with cluster.relay.cut():
        time.sleep(5)
    assert live.stdout.read() == "".join(f"{i}\n" for i in range(2, 101)) and live.wait() == 0
    assert "link: broken" in repo.read(".git/sandbox/runs/1/log") and changed(repo) == ["late"]


def test_a_pod_that_runs_out_of_memory_says_so_and_keeps_the_work(repo):
    result = repo.run("touch made; exec python3 -c 'b\"x\" * (200 << 20)'", "--memory", "128m", status=137)
    assert "--memory" in result.stderr and changed(repo) == ["made"]


def test_an_evicted_pod_says_so_and_keeps_the_work(cluster, repo):
    live = repo.start("touch made")
    name = pod_name(cluster)
    cluster.kubectl(
        "create",
        f"--raw=/api/v1/namespaces/restricted/pods/{name}/eviction",
        "-f",
        "-",
        input=json.dumps({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}),
    )
    assert live.wait() != 0 and "the cluster evicted the pod" in live.stderr.read() and changed(repo) == ["made"]


def test_a_pod_that_is_gone_at_once_leaves_the_work_up_to_its_latest_step(cluster, repo):
    live = repo.start("touch made")
    wait_until(lambda: repo.json("log"))
    # As when its node goes: with no grace period in which to fetch the rest.
    cluster.kubectl("-n", "restricted", "exec", pod_name(cluster), "-c", "files", "--", "sh", "-c", "kill -USR1 1")
    cluster.kubectl("-n", "restricted", "delete", "pod", pod_name(cluster), "--force")
    assert live.wait() != 0 and changed(repo) == ["made"]
    assert repo.json("show")["notes"][0] == "stopped: the pod was deleted"


def test_after_a_crash_the_next_command_fetches_the_result(repo):
    live = repo.configure({"run.steps": "false"}).start("touch made")
    live.kill(), live.wait()
    assert changed(repo) == ["made"]


def test_nothing_is_left_after_a_crash_with_no_next_command(cluster, repo):
    running = repo.start("true")
    waiting = repo.spawn("--memory", "900g", "run", "--", "true")
    wait_until(lambda: len(cluster.things("pods")) == 2)
    for process in [running, waiting]:
        os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: not cluster.things(), 180)


@pytest.mark.parametrize("container", ["receive", "agent"])
def test_a_pod_waits_for_a_machine_that_hears_of_it_late(repo, tmp_path, container):
    # As a busy kubelet does, this reports the container's start after more than a minute.
    real = repo.host("command -v kubectl").strip()
    (tmp_path / "kubectl").write_text(f"""#!/usr/bin/python3
import json, os, subprocess, sys, time
if "--watch" not in sys.argv:
    os.execv("{real}", sys.argv)
for line in subprocess.Popen(["{real}", *sys.argv[1:]], stdout=subprocess.PIPE, text=True).stdout:
    status = json.loads(line)["status"]
    for one in status.get("initContainerStatuses", []) + status.get("containerStatuses", []):
        if one["name"] == "{container}" and "running" in one["state"] and not os.path.exists("{tmp_path}/late"):
            os.mkdir("{tmp_path}/late")
            time.sleep(70)
    print(line, end="", flush=True)
""")
    (tmp_path / "kubectl").chmod(0o755)
    repo.environment["PATH"] = f"{tmp_path}:{repo.environment['PATH']}"
    assert repo.run("echo here", timeout=200).stdout == "here\n" and (tmp_path / "late").exists()


def test_attempts_wait_for_room(repo):
    repo.configure({"kubernetes.start_timeout": '"20s"'})
    # Longer than a watch of the pod lasts, and than its Job's first deadline.
    result = repo.run("touch made; sleep 95", "--copies", 2, "--cpus", 2, timeout=400)
    assert [run["changed_files"] for run in repo.json("compare")] == [1, 1] and result.stderr.index("ended") < result.stderr.rindex("working")


def test_the_projects_tools_are_installed_once_and_sent_along(repo):
    repo.commit({".nvmrc": "22"}).configure({"run.find_tools": "true"})
    assert repo.run("node --version", timeout=900).stdout.startswith("v22.")
    again = repo.run("node --version")
    assert again.stdout.startswith("v22.") and "installing" not in again.stderr


def test_a_runtime_class_is_used_or_the_run_stops(cluster, repo):
    # Debian's gVisor has no shim for containerd.
    for name, handler in [("plain", "runc"), ("gvisor", "runsc")]:
        cluster.create({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": name}, "handler": handler})
    assert repo.run("echo ran", "--runtime", "plain").stdout == "ran\n"
    assert 'no runtime for "runsc" is configured' in repo.configure({"kubernetes.start_timeout": '"8s"'}).run("true", "--runtime", "gvisor", status=125).stderr
    assert 'RuntimeClass "kata" not found' in repo.run("true", "--runtime", "kata", status=125).stderr
