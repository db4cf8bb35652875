"""A real Kubernetes cluster in a network namespace of its own: the API server alone, or with one node.

The tests reach it through a relay on the loopback, which they can cut. No network plugin that enforces policies is
packaged, so `enforce_policies` does a plugin's job for policies that allow nothing.
"""

import contextlib
import ctypes
import json
import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
import urllib.request
from pathlib import Path

from setups import CHECKOUT, STATE, wait_until

PROGRAMS = [STATE / "kubernetes/bin", STATE / "kubernetes-node/bin"]
SEARCH_PATH = ":".join(map(str, PROGRAMS))
NAMESPACE = "git-sandbox-cluster"
INSIDE = ["nsenter", f"--net=/run/netns/{NAMESPACE}"]
NODE, API, REGISTRY_PORT = "10.200.0.1", "10.201.0.1", 5130
REGISTRY = f"127.0.0.1:{REGISTRY_PORT}"
# A kubelet would set these for the whole machine, so it is shown files that say what it wants.
KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}


class Relay:
    """From a port of our loopback to one of the cluster's."""

    def __init__(self, inside, outside=0):
        self.listener = socket.create_server(("127.0.0.1", outside))
        self.port = self.listener.getsockname()[1]
        self.is_cut = False
        self.sockets = []
        self.bytes = {"sent": 0, "received": 0}
        threading.Thread(target=self.serve, args=[inside], daemon=True).start()

    def serve(self, port):
        with open(f"/run/netns/{NAMESPACE}") as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0
        while True:
            near = self.listener.accept()[0]
            far = socket.socket()
            if self.is_cut or far.connect_ex(("127.0.0.1", port)):
                near.close(), far.close()
                continue
            self.sockets = [end for end in self.sockets if end.fileno() >= 0] + [near, far]
            threading.Thread(target=self.join, args=[near, far], daemon=True).start()

    def join(self, near, far):
        with near, far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            back = threading.Thread(target=self.carry, args=[far, near, "received"], daemon=True)
            back.start()
            self.carry(near, far, "sent")
            back.join()

    def carry(self, source, target, direction):
        with contextlib.suppress(OSError):
            while block := source.recv(1 << 18):
                self.bytes[direction] += len(block)
                target.sendall(block)
        with contextlib.suppress(OSError):
            target.shutdown(socket.SHUT_WR)

    @contextlib.contextmanager
    def cut(self):
        self.is_cut = True
        for end in self.sockets:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        try:
            yield
        finally:
            self.is_cut = False


class Cluster(contextlib.ExitStack):
    """The user `runner` has the documented Role in the namespaces `restricted` and `baseline`, and nothing else."""

    folder = STATE / "cluster"

    def __enter__(self):
        shutil.rmtree(self.folder / "control", ignore_errors=True)
        (self.folder / "control").mkdir(parents=True)
        self.environment = os.environ | {"PATH": f"{SEARCH_PATH}:{os.environ['PATH']}", "HOME": str(self.folder / "control")}
        subprocess.run(["ip", "netns", "delete", NAMESPACE], capture_output=True)
        subprocess.run(["ip", "netns", "add", NAMESPACE], check=True)
        self.callback(subprocess.run, ["ip", "netns", "delete", NAMESPACE])
        # With the API's service address on the node itself, pods reach it with no kube-proxy.
        self.shell(f"""ip link set lo up; ip link add node type bridge; ip address add {NODE}/24 dev node; ip address add {API}/32 dev node; ip link set node up
            printf 'admin,admin,1,system:masters\\nrunner,runner,2\\n' > tokens; openssl genrsa -out accounts.key 2048""")
        self.start("etcd", "--data-dir=etcd", "--unsafe-no-fsync")
        self.start(
            "kube-apiserver",
            "--etcd-servers=http://127.0.0.1:2379",
            "--cert-dir=.",
            "--secure-port=443",
            f"--advertise-address={NODE}",
            "--token-auth-file=tokens",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.201.0.0/24",
            "--service-account-issuer=https://cluster.test",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--kubelet-preferred-address-types=InternalIP",
        )
        self.relay = Relay(443)
        self.admin = self.write_config("admin", 443)
        self.runner = self.write_config("runner", self.relay.port)
        wait_until(lambda: self.kubectl("get", "--raw=/readyz", check=False) == "ok", 120)
        for level in ["restricted", "baseline"]:
            self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": level, "labels": {"pod-security.kubernetes.io/enforce": level}}})
            self.kubectl("-n", level, "create", "serviceaccount", "default")
            self.kubectl("-n", level, "create", "-f", CHECKOUT / "config/kubernetes-role.yaml")
            self.kubectl("-n", level, "create", "rolebinding", "git-sandbox", "--role=git-sandbox", "--user=runner")
        return self

    def shell(self, script):
        result = subprocess.run([*INSIDE, "sh", "-ec", script], cwd=self.folder / "control", env=self.environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    def start(self, *command):
        with open(self.folder / f"{Path(command[0]).name}.log", "w") as log:
            process = subprocess.Popen(
                [*INSIDE, *map(str, command)], cwd=self.folder / "control", env=self.environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        self.callback(process.wait)
        self.callback(process.kill)

    def write_config(self, user, port):
        path = self.folder / f"control/{user}.json"
        path.write_text(
            json.dumps(
                {
                    "apiVersion": "v1",
                    "kind": "Config",
                    "current-context": "test",
                    "users": [{"name": user, "user": {"token": user}}],
                    "clusters": [{"name": "test", "cluster": {"server": f"https://127.0.0.1:{port}", "insecure-skip-tls-verify": True}}],
                    "contexts": [{"name": "test", "context": {"cluster": "test", "user": user, "namespace": "restricted"}}],
                }
            )
        )
        return path

    def kubectl(self, *arguments, input="", check=True):
        result = subprocess.run(
            [*INSIDE, "kubectl", f"--kubeconfig={self.admin}", *map(str, arguments)], env=self.environment, input=input, capture_output=True, text=True
        )
        assert result.returncode == 0 or not check, result.stderr
        return result.stdout if result.returncode == 0 else result.stderr

    def create(self, thing, *options, check=True):
        return self.kubectl("create", "-f", "-", *options, input=json.dumps(thing), check=check)

    def things(self, kinds="jobs,pods,networkpolicies"):
        return json.loads(self.kubectl("get", kinds, "--all-namespaces", "-o", "json"))["items"]

    def use_in(self, repo):
        repo.environment |= {
            "KUBECONFIG": str(self.runner),
            "PATH": f"{repo.environment['PATH']}:{SEARCH_PATH}",
            "CONTAINERS_REGISTRIES_CONF": str(self.folder / "registries.conf"),
        }
        return repo.configure({"container.engine": '"kubernetes"', "kubernetes.registry": f'"{REGISTRY}/git-sandbox"', "kubernetes.local_engine": '"podman"'})

    def add_node(self):
        folder = self.folder
        self.start("kube-controller-manager", f"--kubeconfig={self.admin}", "--leader-elect=false", "--secure-port=0")
        self.start("kube-scheduler", f"--kubeconfig={self.admin}", "--leader-elect=false", "--secure-port=0")
        (folder / "registry.yml").write_text(
            json.dumps({"version": "0.1", "storage": {"filesystem": {"rootdirectory": str(folder / "registry")}}, "http": {"addr": REGISTRY}})
        )
        (folder / "registries.conf").write_text(f'[[registry]]\nlocation = "{REGISTRY}"\ninsecure = true\n')
        self.start("docker-registry", "serve", folder / "registry.yml")
        Relay(REGISTRY_PORT, REGISTRY_PORT)
        wait_until(lambda: subprocess.run([*INSIDE, "curl", "-s", "--noproxy", "*", f"http://{REGISTRY}/v2/"], capture_output=True).returncode == 0)
        self.shell(f"""echo 'int pause(); void _exit(int); int signal(); int main() {{ signal(15, _exit); for (;;) pause(); }}' | gcc -w -static -o pause -xc -
            tar -c pause | podman import --change 'ENTRYPOINT ["/pause"]' - {REGISTRY}/pause:1
            podman push --tls-verify=false {REGISTRY}/pause:1; podman rmi {REGISTRY}/pause:1""")

        (folder / "cni").mkdir(exist_ok=True)
        (folder / "cni/node.conflist").write_text(
            json.dumps(
                {
                    "cniVersion": "1.0.0",
                    "name": "node",
                    "plugins": [
                        {
                            "type": "bridge",
                            "bridge": "node",
                            "isDefaultGateway": True,
                            "ipam": {"type": "host-local", "subnet": "10.200.0.0/24", "dataDir": "/run/addresses"},
                        }
                    ],
                }
            )
        )
        (folder / "containerd.toml").write_text(f"""version = 2\nroot = "{folder}/containerd"
            [plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "{REGISTRY}/pause:1"\nrestrict_oom_score_adj = true\ndisable_apparmor = true
            cni = {{bin_dir = "/usr/lib/cni", conf_dir = "{folder}/cni"}}""")
        (folder / "kubelet.json").write_text(
            json.dumps(
                {
                    "apiVersion": "kubelet.config.k8s.io/v1beta1",
                    "kind": "KubeletConfiguration",
                    "failSwapOn": False,
                    "oomScoreAdj": 0,
                    "resolvConf": "",
                    "clusterDNS": ["10.201.0.10"],
                    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
                    "authorization": {"mode": "AlwaysAllow"},
                    "podLogsDir": str(folder / "control/logs"),
                    "evictionHard": {"memory.available": "100Mi"},
                    "imageGCHighThresholdPercent": 100,
                    "makeIPTablesUtilChains": False,
                    "volumePluginDir": "/run/plugins",
                }
            )
        )
        fakes = "".join(f"echo {value} > /run/{i}; mount --bind /run/{i} /proc/sys/{name}\n" for i, (name, value) in enumerate(KERNEL_SETTINGS.items()))
        self.callback(self.remove_cgroups)
        # All of the node's mounts and processes end with this one.
        self.start(
            "unshare",
            "--mount",
            "--pid",
            "--fork",
            "--kill-child",
            "--mount-proc",
            "sh",
            "-ec",
            f"""mount --make-rshared /
            for place in /run /var/lib /var/log; do mount -t tmpfs none $place; done\n{fakes}
            : > {folder}/containerd.log
            containerd --config={folder}/containerd.toml > {folder}/containerd.log 2>&1 &
            until grep -qs 'Start streaming server' {folder}/containerd.log; do sleep 0.2; done; sleep 0.2
            kubelet --config={folder}/kubelet.json --kubeconfig={self.admin} --root-dir={folder}/control/kubelet \
                --node-ip={NODE} --hostname-override=node & wait""",
        )
        wait_until(lambda: (nodes := self.things("nodes")) and not nodes[0]["spec"].get("taints"), 120)
        self.is_enforcing = True
        # As the plugin of EKS does, whatever the policy says.
        self.is_node_open = False
        self.enforce_policies()
        return self

    def remove_cgroups(self):
        time.sleep(1)
        subprocess.run("find /sys/fs/cgroup/kubepods /sys/fs/cgroup/*/kubepods -depth -type d -delete", shell=True, capture_output=True)

    def enforce_policies(self):
        watch = subprocess.Popen(
            [
                *INSIDE,
                "kubectl",
                f"--kubeconfig={self.admin}",
                "get",
                "networkpolicies",
                "--all-namespaces",
                "--watch",
                "--output-watch-events",
                "-o",
                'jsonpath={@}{"\\n"}',
            ],
            env=self.environment,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.callback(watch.wait)
        self.callback(watch.kill)

        def follow():
            closed, with_open_node = {}, set()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=ssl._create_unverified_context()))
            for event in map(json.loads, watch.stdout):
                about, spec = event["object"]["metadata"], event["object"]["spec"]
                if event["type"] == "ADDED" and self.is_enforcing and "Egress" in spec["policyTypes"] and "egress" not in spec:
                    selector = ",".join(f"{name}={value}" for name, value in spec["podSelector"]["matchLabels"].items())
                    # Not with kubectl, which is too slow for fifty pods at once.
                    request = urllib.request.Request(
                        f"https://127.0.0.1:{self.relay.port}/api/v1/namespaces/{about['namespace']}/pods?labelSelector={selector}",
                        headers={"Authorization": "Bearer admin"},
                    )
                    closed[about["uid"]] = [pod["status"]["podIP"] for pod in json.load(direct.open(request))["items"]]
                    with_open_node |= {about["uid"]} if self.is_node_open else set()
                verb = {"ADDED": "-A", "DELETED": "-D"}.get(event["type"])
                for address in closed.get(about["uid"], []) if verb else []:
                    # The API server has the node's address here, and another in EKS.
                    but_kubelet = "-p tcp ! --dport 10250" if about["uid"] in with_open_node else ""
                    self.shell(f"iptables {verb} INPUT -s {address} {but_kubelet} -j DROP; iptables {verb} FORWARD -s {address} -j DROP")

        threading.Thread(target=follow, daemon=True).start()
