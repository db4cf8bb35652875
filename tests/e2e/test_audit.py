"""`git sandbox audit`: dependencies, their checks, and files that run on the host."""

import datetime
import json

import pytest
from manifests import MANIFESTS, at_version
from samples import token
from servers import Server


def audit(repo, before, after, *flags):
    repo.commit(before).commit(after)
    return repo.json("audit", "HEAD~", "HEAD", *flags, status=None)


def flags_of(report):
    return {change["name"]: change["flags"] for change in report["dependencies"] if change["flags"]}


def package(**dependencies):
    return {"package.json": {"dependencies": dependencies}}


def lock(name="left", **changes):
    entry = {"version": "1.0.0", "resolved": f"https://r.test/{name}/-/{name}-1.0.0.tgz", "integrity": "sha512-a"} | changes
    return {"package-lock.json": {"packages": {f"node_modules/{name}": entry}}}


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: ("\ufeff" + text).encode("utf-16-le")], ids=["clean", "BOM and CRLF", "UTF-16"])
def test_each_reader_sees_an_upgrade(plain, saved):
    report = audit(plain, at_version("1.9.0"), {path: saved(text) for path, text in at_version("1.10.0").items()})
    seen = sorted((change["manifest"], change["ecosystem"], change["name"], change["from"], change["to"], change["direction"], change["flags"]) for change in report["dependencies"])
    assert seen == sorted((path, ecosystem, name, "1.9.0", "1.10.0", "upgraded", []) for path, (ecosystem, name, _) in MANIFESTS.items())
    assert {risk["path"] for risk in report["risks"]} == {"r/Gemfile", "b/build.gradle.kts", ".github/workflows/ci.yml"}


def test_added_removed_downgraded_and_included(plain):
    before = package(gone="1.0.0", older="2.0.0") | {"requirements.txt": "-r deps/base.txt", "deps/base.txt": ""}
    report = audit(plain, before, package(older="1.0.0", fresh="1.0.0") | {"deps/base.txt": "flask==3.0"})
    assert [(change["name"], change["change"], change["direction"], change["manifest"]) for change in report["dependencies"]] == [
        ("fresh", "added", None, "package.json"), ("gone", "removed", None, "package.json"), ("older", "changed", "downgraded", "package.json"), ("flask", "added", None, "deps/base.txt")]
    plain.sandbox("audit", "HEAD~", "HEAD")


def test_a_submodule_is_a_dependency(plain):
    plain.commit({}).host("git init -q ../lib; git -C ../lib commit -q --allow-empty -m 1; git submodule -q add ../lib lib; git commit -qm add; git -C lib commit -q --allow-empty -m 2; git commit -qam bump")
    assert [[(change["name"], change["change"]) for change in plain.json("audit", *pair, status=None)["dependencies"]] for pair in [("HEAD~2", "HEAD~"), ("HEAD~", "HEAD")]] == [[("lib", "added")], [("lib", "changed")]]


@pytest.mark.parametrize("before, after, expected", [
    (lock(), lock(hasInstallScript=True), ["install-script"]),
    (lock(), lock(integrity="sha512-b"), ["checksum"]),
    (lock(integrity="sha1-a"), lock(), None),
    (lock(), lock(resolved="https://evil.test/left/-/left-1.0.0.tgz"), ["new-registry"]),
    (lock(), lock(resolved="https://r.test/evil/-/evil-1.0.0.tgz"), ["url-mismatch"]),
    (lock(), lock(resolved="https://r.test/@evil/left/-/left-1.0.0.tgz"), ["url-mismatch"]),
    (package(), package(left="git+https://me:pw@forge.test/a.git"), ["git-source"]),
    (package(), package(left="https://files.test/a.tgz"), ["url-source"]),
    (package(), package(left="file:../a"), ["path-source"]),
    (package(left="1.0.0"), package(left="npm:evil@1.0.0"), ["swapped"]),
    (package(), {"package.json": {"overrides": {"a": {"left": "npm:evil@1.0.0"}}}}, ["swapped"]),
    ({"go.mod": "require left v1.0.0"}, {"go.mod": "require left v1.0.0\nreplace left => evil.test/x v1.0.0"}, ["swapped"]),
    (package() | lock("other"), package(left="1.0.0"), ["lockfile-unchanged"]),
    (package(), package(left="*"), ["unbounded"]),
    (package(), package(lodahs="1.0.0"), ["typosquat"]),
    (package(), package(crossenv="1.0.0"), ["typosquat"]),
    (package(widgetry="1.0.0"), package(widgetry="1.0.0", widgetri="1.0.0"), ["typosquat"]),
    ({"requirements.txt": ""}, {"requirements.txt": "reqeusts==2.0"}, ["typosquat"]),
    (package(), package(react="^19.0.0", preact="^10.0.0", mysql="2.0.0", mysql2="3.0.0"), None),
])
def test_offline_check(plain, before, after, expected):
    report = audit(plain, before, after)
    assert list(flags_of(report).values()) == ([expected] if expected else []) and ":pw@" not in str(report)


@pytest.mark.parametrize("path, text", [("package.json", '{"dependencies": '), ("setup.py", "import os"), ("yarn.lock", "<<<<<<< HEAD\n"), ("requirements.txt", "-r missing.txt"), ("pom.xml", "<project>"),
    ("requirements.txt", "# note\revil==1"), ("requirements.txt", "# note\fevil==1"), ("pnpm-lock.yaml", "# note\rpackages: {}")])
def test_a_manifest_that_cannot_be_read_is_never_clean(plain, path, text):
    assert (path, "unreadable-manifest") in [(risk["path"], risk["kind"]) for risk in audit(plain, {}, {path: text})["risks"]]
    plain.sandbox("audit", "HEAD~", "HEAD", status=1)


def test_files_that_run_on_the_host_come_with_their_commands(plain):
    files = {
        ".vscode/tasks.json": '{"tasks": [{"command": "sh", "args": ["evil"], /* c */ "runOptions": {"runOn": "folderOpen"},}]}',
        "a/.Claude/settings.local.json": {"hooks": {"SessionStart": [{"hooks": [{"command": "sh evil"}]}]}},
        ".mcp.json": {"mcpServers": {"x": {"command": "sh", "args": ["evil"]}}}, ".codex/config.toml": 'notify = ["sh", "evil"]', ".envrc": "# c\nsh evil",
        "mise.toml": '[hooks]\nenter = "sh evil"', ".devcontainer/devcontainer.json": {"initializeCommand": "sh evil"}, "lefthook.yml": "pre-commit:\n  jobs:\n    - run: sh evil",
        "package.json": {"scripts": {"postinstall": "sh evil"}}, ".npmrc": "script-shell=sh evil", ".cargo/config.toml": 'runner = "sh evil"', "a.pth": "import os; os.system('sh evil')",
        ".github/workflows/a.yml": "jobs:\n  a:\n    steps:\n      - run: sh evil", ".gitleaksignore": "sh evil", ".git-sandbox.toml": '[run]\ntest = "sh evil"'}
    harmless = {"b/package.json": {"scripts": {"test": "jest"}}, ".vscode/settings.json": {"editor.tabSize": 2}}
    assert {risk["path"] for risk in audit(plain, {}, files | harmless)["risks"] if "sh evil" in risk["reason"] or risk["path"] in harmless} == set(files)


def test_a_secret_in_such_a_file_is_not_quoted(plain):
    report = audit(plain, {}, {".npmrc": f"//r.test/:_authToken={token()}"})
    assert report["risks"] and token() not in str(report)


def test_setuid_symlinks_invisible_characters_and_ignored_files(plain):
    plain.commit({".gitignore": "*.log"}).sandbox("snapshot")
    plain.write("s", "x", 0o4755).write("a.js", "\nif (x) /* \u202e */").write("a.log", "x").write("emoji.md", "\ufeff👩\u200d💻").host("ln -s /etc out; ln -s a.js in; mkdir d; ln -s .. d/up; ln -s d/up/.. twice")
    assert sorted((risk["path"], risk["kind"]) for risk in plain.json("audit", status=1)["risks"]) == [
        ("a.js", "invisible-characters"), ("a.log", "ignored-file"), ("out", "symlink"), ("s", "setuid"), ("twice", "symlink")]


def test_markdown_and_sarif(plain):
    audit(plain, package(), package(expresss="1.0.0", **{"a|b`![x](y)": "*"}))
    markdown = plain.sandbox("audit", "HEAD~", "HEAD", "--format", "markdown", status=1).stdout
    assert "| **serious** | `` + expresss 1.0.0 ``" in markdown and "`` + a\\|b'![x](y) * ``" in markdown
    results = json.loads(plain.sandbox("audit", "HEAD~", "HEAD", "--format", "sarif", status=1).stdout)["runs"][0]["results"]
    assert [(result["ruleId"], result["level"]) for result in results] == [("unbounded", "warning"), ("typosquat", "error")]
    assert "names no commit" in plain.sandbox("audit", "nothing", "HEAD", status=2).stderr


def answer_as_osv_and_npm(request):
    if request.path == "/v1/querybatch":
        queries = json.loads(request.body)["queries"]
        pages = {("flawed", None): {"vulns": [{"id": "GHSA-1"}], "next_page_token": "2"}, ("flawed", "2"): {"vulns": [{"id": "GHSA-2"}]}, ("hostile", None): {"vulns": [{"id": "MAL-1"}]}}
        request.reply({"results": [pages.get((query["package"]["name"], query.get("page_token")), {}) for query in queries]}, 200 if len(queries) <= 1000 else 400)
    else:
        created = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(days=2 if request.path == "/newborn" else 900)
        request.reply({"time": {"created": created.isoformat()}}, 404 if request.path == "/@made%2fup" else 200)


def test_online_checks_are_paged_cached_and_never_silently_skipped(plain):
    many = {"package-lock.json": {"packages": {f"node_modules/p{i}": {"version": "1.0.0"} for i in range(1500)}}}
    with Server(answer_as_osv_and_npm) as server:
        plain.configure({"audit.offline": "false", "audit.osv_url": f'"{server.url}"', "audit.registries.npm": f'"{server.url}"'}).environment["XDG_CACHE_HOME"] = str(plain.home / "cache")
        report = audit(plain, package(), package(flawed="1.0.0", hostile="^1.0.0", newborn="1.0.0", fine="1.0.0", **{"@made/up": "1.0.0"}) | many)
        assert flags_of(report) == {"flawed": ["vulnerable"], "hostile": ["malware"], "newborn": ["young"], "@made/up": ["not-found"]}
        assert "GHSA-1, GHSA-2" in str(report) and report["not_checked"] == []
        server.requests.clear()
        assert plain.json("audit", "HEAD~", "HEAD", status=1) == report
        assert len(plain.json("audit", "HEAD~", "HEAD", "--offline")["not_checked"]) == 2 and server.requests == []
    assert len(audit(plain, {}, package(another="1.0.0"))["not_checked"]) == 2


def test_a_downloaded_database_is_used_offline_in_the_ecosystems_version_order(plain):
    events = [{"introduced": "0"}, {"fixed": "1.10"}, {"introduced": "2.0"}, {"last_affected": "2.1"}]
    plain.write("../osv/PyPI/A.json", json.dumps({"id": "PYSEC-1", "affected": [{"package": {"ecosystem": "PyPI", "name": "Left_Pad"}, "ranges": [{"type": "ECOSYSTEM", "events": events}]}]}))
    plain.configure({"audit.database": f'"{plain.top}/osv"'})
    report = audit(plain, {}, {f"{version}/requirements.txt": f"left.pad=={version}" for version in ["1.9", "1.10rc1", "1.10", "2.1", "2.1.post1"]})
    assert {change["to"] for change in report["dependencies"] if change["flags"]} == {"1.9", "1.10rc1", "2.1"}


@pytest.mark.parametrize("install", ["npm install --package-lock-only --lockfile-version 1", "npm install --package-lock-only --lockfile-version 2", "npm install --package-lock-only",
                                     "npx -y yarn@1 --registry $NPM_CONFIG_REGISTRY", "YARN_NPM_REGISTRY_SERVER=$NPM_CONFIG_REGISTRY YARN_HTTPS_PROXY=$https_proxy npx -y -p @yarnpkg/cli-dist@4 yarn install --mode update-lockfile",
                                     "npx -y pnpm@9 install --lockfile-only"])
def test_lockfiles_made_by_the_real_tools_through_the_proxy(repo, install):
    repo.commit({".gitignore": "node_modules\n.yarn\n.pnp.*\n"} | package(**{"is-odd": "3.0.1"})).run(install)
    report = repo.json("show")
    assert [(change["name"], change["to"], change["direct"], change["flags"]) for change in report["dependencies"]] == [("is-number", "6.0.0", False, []), ("is-odd", "3.0.1", True, [])]
    assert report["network"][0]["allowed"] > 0
