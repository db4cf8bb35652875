"""`--containers`: a real engine inside the sandbox, with real clients, against a registry on loopback."""

import functools
import json
import signal
import subprocess

import pytest
import setups
from images import LOGIN, Hub, small_layer, tun_device, with_engine_inside
from registries import HOST, TOKEN, URL, private_host
from repo import Repo
from servers import Server, tunnel_to
from setups import wait_until

SERVE = "require('http').createServer((_, reply) => reply.end('served')).listen(80)"
ASK = "const ask = () => fetch('%s').then(reply => reply.text()).then(console.log, () => setTimeout(ask, 100)); ask()"
on_one_engine = pytest.mark.parametrize("nested", [setups.MAIN], indirect=True)


@functools.cache
def layer():
    with Repo(setups.with_image(setups.NAMES[-1])) as repo:
        return small_layer(repo)


@functools.cache
def hub():
    return Hub(layer())


@pytest.fixture(params=sorted({setups.MAIN, setups.NAMES[-1]}))
def nested(request):
    with Repo(with_engine_inside(request.param)) as repo:
        yield repo.commit({"README.md": "one\n"}).configure({"run.containers": "true", "container.tun_device": tun_device()})
        repo.sandbox("volumes", "reset", "--yes")


@pytest.fixture
def connect(nested, certificate):
    """Once it has been called, every host is the hub, but for the private npm registry."""
    packages = private_host(nested.top)
    with (
        Server(lambda request: (packages if request.headers["Host"] == HOST else hub().answer)(request), certificate) as host,
        Server(tunnel_to(host.port)) as proxy,
    ):

        def connect():
            nested.environment |= {"HTTPS_PROXY": proxy.url, "NODE_EXTRA_CA_CERTS": str(certificate[0].with_name("ca.pem"))}
            return host

        yield connect


def test_testcontainers_starts_postgres_and_its_clean_up_container_removes_it(nested, connect):
    nested.commit(
        {
            ".gitignore": "node_modules\n",
            "package.json": {"dependencies": {"@testcontainers/postgresql": "11.7.1", "pg": "8.16.3"}},
            "test.js": """
        (async () => {
            const database = await new (require("@testcontainers/postgresql").PostgreSqlContainer)("postgres:17").withDatabase("postgres").start();
            const client = new (require("pg").Client)(database.getConnectionUri());
            await client.connect();
            console.log((await client.query("select 6 * 7 as answer")).rows[0].answer);
            await client.end();
        })()""",
        }
    )
    nested.run("npm install --no-package-lock --ignore-scripts --no-audit", timeout=600)
    connect()
    result = nested.run("""node test.js; timeout 90 sh -c 'until [ -z "$(docker ps -aq)" ]; do sleep 0.2; done' || { docker ps -a; exit 1; }""")
    assert result.stdout == "42\n" and "pulled registry-1.docker.io/library/postgres:17" in result.stderr and "testcontainers/ryuk" in result.stderr


def test_compose_services_find_each_other_and_a_build_installs_a_private_package(nested, connect):
    nested.write(nested.home / ".npmrc", f"registry={URL}/npm/\n//{HOST}/npm/:_authToken={TOKEN}\n").commit(
        {
            "Dockerfile": "FROM node:20\nWORKDIR /app\nRUN echo {} > package.json && npm install --no-audit @corp/left\n",
            "compose.yaml": {
                "services": {
                    "web": {
                        "image": "node:20",
                        "command": ["node", "-e", SERVE],
                        "healthcheck": {"test": ["CMD", "sleep", "0"], "interval": "200ms"},
                        "stop_signal": "SIGKILL",
                    },
                    "client": {
                        "build": ".",
                        "command": ["node", "-e", "console.log(require('@corp/left/package.json').version); " + ASK % "http://web"],
                        "depends_on": {"web": {"condition": "service_healthy"}},
                    },
                }
            },
        }
    )
    connect()
    result = nested.run(
        "docker build -t built . >&2; docker run --rm built ls /app/node_modules/@corp; docker compose build >&2; docker compose run --rm -T client"
    )
    assert result.stdout.split() == ["left", "1.0.0", "served"], result.stderr


def test_nothing_inside_can_become_root_change_the_kernel_or_leave(nested, connect):
    connect()
    # Each would write the value that is there already.
    settings = (
        "for file in /proc/sys/kernel/core_pattern /proc/sys/kernel/modprobe /proc/sys/vm/swappiness /sys/kernel/mm/transparent_hugepage/khugepaged/defrag; do"
    )
    settings += (
        ' [ -e $file ] && value=$(cat $file) && { echo "$value" > $file && echo written $file; }; done 2> /dev/null; [ -w /proc/sysrq-trigger ] || echo closed'
    )
    nested.commit({"settings.sh": settings}).write(nested.home / "private", "the host's")
    result = nested.run(f"""grep -E 'CapBnd|CapEff|NoNewPrivs|Seccomp:' /proc/self/status | cut -f2 | xargs
        find / -xdev -type f -perm /6000 2> /dev/null | wc -l; sudo -n dpkg --version 2> /dev/null || echo no sudo
        bash settings.sh; unshare --user --map-root-user --mount --pid --fork --mount-proc bash settings.sh
        docker run --rm --privileged -v $PWD:/work -v /:/sandbox --user 70 node:20 sh -c 'ls /sandbox/{nested.home}/private 2> /dev/null || echo unseen'
        docker run --rm --privileged -v $PWD:/work node:20 bash /work/settings.sh
        docker run --rm --network host node:20 grep -c . /proc/net/route || true
        docker run --rm node:20 npm ping --fetch-retries 0 --registry https://closed.example.test 2>&1 | grep -o -m1 E403""")
    assert result.stdout.splitlines() == ["0000000000000000 00000000000000c0 1 2", "0", "no sudo", "closed", "closed", "unseen", "closed", "1", "E403"], (
        result.stderr
    )
    assert "weaker" in result.stderr and "refused closed.example.test:443" in result.stderr
    assert not [word for word in nested.json("--dry-run", "shell")["command"] if "privileged" in word.replace("unprivileged", "") or "SYS_ADMIN" in word]


@on_one_engine
def test_a_login_stays_on_the_host_a_push_is_refused_and_images_last(nested, connect):
    host = connect()
    nested.run("docker pull corp/private:1", status=1)
    nested.write(nested.home / ".docker/config.json", json.dumps({"auths": {"https://index.docker.io/v1/": {"auth": LOGIN}}}))
    result = nested.run(f"""docker pull -q corp/private:1 >&2; docker push corp/private:1 >&2 && exit 1
        ! grep -rqs {LOGIN[:-3]}[{LOGIN[-3]}] ~ /run/git-sandbox/in /var/lib/git-sandbox/engine
        docker run --rm -v $PWD:/work corp/private:1 sh -c 'touch /work/made; chown 70 /work/made'; docker run -d corp/private:1 sleep 600""")
    assert "it is read-only" in result.stderr and {request.method for request in host.requests} <= {"GET", "HEAD"}
    assert [(one["ecosystem"], one["name"], one["version"]) for one in nested.json("show")["fetched"]] == [("OCI", "registry-1.docker.io/corp/private", "1")]

    host.requests.clear()
    nested.sandbox("commit", "-m", "Made by a container")
    check = "docker run --rm corp/private:1 id -u"
    nested.write(".git/hooks/pre-commit", f"#!/bin/sh\n{check}\n", 0o755)
    again = nested.run("docker ps -aq; echo more >> made", "--test", check, "--on-exit", "commit")
    assert again.stdout == "" and nested.json("show")["state"] == "committed" and host.requests == []
    assert "-images-" in nested.sandbox("volumes", "list").stdout
    nested.sandbox("gc", "--keep", 0, "--days", 0)
    assert "-images-" not in nested.sandbox("volumes", "list").stdout


def test_a_host_image_is_handed_in_its_port_is_published_and_a_crash_leaves_nothing(nested):
    nested.write("../layer.tar", layer()).engine("import", "../layer.tar", "localhost/git-sandbox-test-small")
    assert "has no image absent" in nested.run("true", "--host-image", "absent", status=125).stderr
    marked = f"{SERVE} // {nested.top.name}"
    process = nested.start(
        f'docker run -d -p 8080:80 localhost/git-sandbox-test-small node -e "{marked}" >&2', "--host-image", "localhost/git-sandbox-test-small"
    )
    address = nested.json("publish", "8080")["address"]
    wait_until(lambda: nested.host(f"curl -s {address} || true") == "served")
    is_running = lambda: subprocess.run(["pgrep", "-f", f"^node .*// {nested.top.name}"], capture_output=True).returncode == 0  # noqa: E731
    assert is_running()
    process.send_signal(signal.SIGKILL)
    nested.wait_for_no_container()
    assert not is_running() and nested.run("docker ps -aq; docker images -q | wc -l").stdout == "1\n"


@on_one_engine
def test_the_engine_waits_for_its_first_use_and_doctor_tries_it(nested):
    assert nested.run("pgrep -c podman || true; docker ps -q; pgrep podman > /dev/null").stdout == "0\n"
    assert [check["result"] for check in nested.json("doctor", status=None) if check["name"] == "containers"] == ["ok"]


@on_one_engine
@pytest.mark.needs_root
def test_where_no_engine_can_run_the_run_stops_and_says_why(nested):
    assert "strict profile refuses" in nested.run("touch ran", "--profile", "strict", status=125).stderr
    assert "gVisor" in nested.run("touch ran", "--runtime", "runsc", status=125).stderr
    nested.configure({"container.tun_device": tun_device(0o600)})
    assert "the agent's user may not open" in nested.run("touch ran", status=125).stderr and not nested.exists("ran")


@pytest.mark.parametrize("files", [{"docker-compose.yml": "services: {}\n"}, {"api/pom.xml": "<groupId>org.Testcontainers</groupId>"}])
def test_a_project_that_starts_containers_is_told_of_the_flag_once(repo, files):
    assert "--containers" not in repo.run("true").stderr
    assert "--containers" in repo.commit(files).run("true").stderr
    assert "--containers" not in repo.run("! command -v docker").stderr
