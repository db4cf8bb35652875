"""The table of public repositories in docs/reference/tools.md."""

import re
from pathlib import Path

from daily_work import WARM_RUN, cloned
from measure import timed


def with_debian(packages, script):
    return f"sudo apt-get update -qq; sudo apt-get install -qqy --no-install-recommends {packages} > /dev/null; {script}"


# What runs each one's tests with no registry but npm and Debian's, and the line that sums them up.
TESTS = {
    "unjs/ufo": ("pnpm install --frozen-lockfile; pnpm vitest run --typecheck.enabled=false", r"Tests +(.*passed.*)"),
    "expressjs/express": ("npm install --no-audit; npm test", r"(\d+ passing.*(?:\n +\d+ \w+ing)*)"),
    "pallets/flask": (
        with_debian("python3-pytest python3-flask python3-asgiref python3-dotenv", "PYTHONPATH=src /usr/bin/python3 -m pytest -q"),
        r"(.*\d+ passed.*) in",
    ),
    "psf/requests": (
        with_debian(
            "python3-pytest python3-requests python3-pytest-mock", "PYTHONPATH=src /usr/bin/python3 -m pytest -q tests/test_{utils,structures,hooks}.py"
        ),
        r"(.*\d+ passed.*) in",
    ),
    "more-itertools/more-itertools": ("python3 -m unittest tests.test_recipes", r"(Ran \d+ tests.*\s+.*)"),
    "gorilla/mux": ("go test -v . | grep -Eo '^--- [A-Z]+' | sort | uniq -c", r"((?: *\d+ --- \w+\n)+)"),
    "stleary/JSON-java": (
        with_debian(
            "junit4",
            "export CLASSPATH=/usr/share/java/junit4.jar:/tmp/classes; javac -d /tmp/classes src/main/java/org/json/*.java "
            "src/test/java/org/json/junit/{Util,CDLTest,CookieTest,HTTPTest}.java; java org.junit.runner.JUnitCore org.json.junit.{CDL,Cookie,HTTP}Test",
        ),
        r"(OK \(.*|Tests run.*)",
    ),
    "rack/rack": (
        with_debian(
            "ruby-minitest-global-expectations ruby-webrick",
            """ruby $(printf -- '-I%s ' /usr/share/rubygems-integration/all/gems/{minitest-global,webrick}*/lib /usr/lib/ruby/vendor_ruby) """
            """-Ilib -e 'Dir["./test/spec_*.rb"].each { require _1 }'""",
        ),
        r"(\d+ runs, .*)",
    ),
    "DaveGamble/cJSON": ("cmake -B /tmp/build -G Ninja; ninja -C /tmp/build; ctest --test-dir /tmp/build", r"(.*tests passed.*)"),
    "vlucas/phpdotenv": None,
    "ardalis/GuardClauses": None,
    "dtolnay/semver": (
        r"""sed -i '/^\(serde\|criterion\)/d; /^\[\[bench\]\]/,/^$/d; /^\[target.*dependencies\]/d' Cargo.toml; rm -r benches
        cargo test --offline --tests | awk '/^test result/ { passed += $4; failed += $6 } END { print passed " passed, " failed " failed" }'""",
        r"(\d+ passed, \d+ failed)",
    ),
    "honojs/hono": (
        "bun install --frozen-lockfile; npx vitest run --coverage.enabled=false --project main src/router src/hono.test.ts",
        r"Tests +(.*passed.*)",
    ),
}


def bench_public_repositories(setup, clones):
    """The tool store starts empty. `clones` has a folder for each, named OWNER/NAME."""
    print("\n| repository | tools found | first run | second run | its tests |\n|---|---|---|---|---|")
    for number, (name, tests) in enumerate(TESTS.items()):
        with cloned(setup, Path(clones, name)) as repo:
            repo.host("git update-ref refs/remotes/origin/main HEAD")
            repo.configure({"run.find_tools": "true"})
            if number == 0:
                repo.sandbox("volumes", "reset", "--tools", "--yes")
            first, second = timed(repo, WARM_RUN), timed(repo, WARM_RUN)
            tools = ", ".join(f"{tool['name']} {tool['version']}" for tool in repo.json("--dry-run", "run", "--", "true")["tools"])
            summary = "not run"
            if tests:
                result = repo.run(f"export NO_COLOR=1; {tests[0]}", "--isolate", status=None, timeout=900)
                said = result.stdout + result.stderr
                summary = found[1] if (found := re.search(tests[1], said)) else "no result: " + said[-1500:]
            commit = repo.host("git rev-parse --short HEAD").strip()
            print(f"| {name} at {commit} | {tools} | {first:.1f} s | {second:.1f} s | {' '.join(summary.replace(' |', ',').split())} |", flush=True)
            repo.sandbox("volumes", "reset", "--dependencies", "--yes")
