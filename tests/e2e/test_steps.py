"""A run's timeline, with the real agents against a scripted model, and with scripts."""

import json

import pytest
from mock_model import FINAL_WORDS, MockModel
from setups import wait_until
from terminal import Terminal
from test_agents import ONE_SHOT, key_for

TOKEN = "ghp_" + "Zq8vK2mXw4Lp9Rt6Yb3Nc7Hd1Fg5Js0AeUiO"


@pytest.mark.parametrize("agent", ONE_SHOT)
def test_each_command_is_a_step_that_can_be_seen_tested_and_gone_back_to(repo, agent):
    commands = ["echo 1 > one", "ls", f"echo token={TOKEN} > conf; echo make > .envrc", "sed -i /two/d README.md", "mv conf .envrc /tmp"]
    with MockModel({"tidy the shop": commands}) as model:
        review = repo.sandbox(agent, ONE_SHOT[agent][0], "tidy the shop", env=key_for(agent, model)).stderr
    assert review.count("in step 1.2 and not at the end") == 2 and "tokens" in review

    steps = repo.json("log")
    assert [[file["path"] for file in step["files"]] for step in steps] == [["one"], [".envrc", "conf"], ["README.md"], [".envrc", "conf"]]
    assert {step["prompt"] for step in steps} == {"tidy the shop"} and steps[2]["actions"][0].endswith(commands[3])
    assert [len(step["secrets"]) for step in steps] == [0, 1, 0, 0] and all(step["tokens"]["input"] > 0 for step in steps)
    assert repo.json("show")["tokens"]["output"] == sum(request.method == "POST" and "count_tokens" not in request.path for request in model.requests)
    assert TOKEN not in json.dumps(steps) + repo.host("git cat-file --batch-all-objects --batch; cat .git/sandbox/runs/1/steps/*.json")
    assert "-two" in repo.sandbox("diff", "1.3").stdout and repo.sandbox("diff", "1.2..1.4", "--name-only").stdout == "README.md\n"

    assert repo.json("bisect", "--test", "grep -q two README.md")["step"] == 3
    repo.sandbox("revert", "--to", "1.1", "--yes")
    assert repo.status() == "?? one\n"
    repo.sandbox("undo")
    assert repo.status() == " M README.md\n?? one\n"


@pytest.mark.parametrize("agent, ready, leave", [("claude", "bypass permissions on", "/exit"), ("codex", "Ask Codex", "/quit")])
def test_a_live_agent_is_taken_back_between_turns_and_each_prompt_gets_a_commit(repo, agent, ready, leave):
    script = {"add the cart": ["echo 1 > cart", "echo 2 >> cart"], "spoil the readme": ["echo oops > README.md"], "add the till": ["echo 3 > till"]}
    with MockModel(script) as model, Terminal(repo, f"git sandbox {agent}", key_for(agent, model)) as terminal:
        terminal.expect(ready)
        for turn, prompt in enumerate(script, 1):
            terminal.tell_agent(prompt)
            terminal.expect(FINAL_WORDS, turn)
            if turn == 2:
                assert "> spoil the readme\n  1.3" in repo.sandbox("log").stdout
                repo.sandbox("revert", "--to", "1.2", "--yes")
        terminal.tell_agent(leave)
        terminal.expect("[d]iff").press("k").expect("[ended with 0]")
    repo.sandbox("commit", "--by-prompt")
    assert repo.host("git log -2 --format=%s --name-only").split("\n") == ["add the till", "", "till", "add the cart", "", "cart", ""]
    assert "    add the cart\n\nThen:\n\n    add the till\n" in repo.sandbox("show", "--format", "markdown").stdout


@pytest.mark.parametrize("agent", ONE_SHOT)
def test_a_run_is_stopped_when_its_tokens_are_spent(repo, agent):
    with MockModel({"count sheep": [f"touch sheep{i}" for i in range(20)]}) as model:
        result = repo.sandbox("--max-tokens", 8, agent, ONE_SHOT[agent][0], "count sheep", env=key_for(agent, model), status=None)
    assert result.returncode != 0 and "8 tokens are spent, of 8" in result.stderr and "sheep0" in result.stderr
    assert repo.json("show")["tokens"] == {"input": 4, "output": 4} and not repo.exists("sheep4") and repo.containers() == []


def test_a_limit_on_tokens_is_refused_where_they_cannot_be_counted(repo):
    repo.configure({"network.relay_login": "false"})
    with MockModel("true") as model:
        refusal = repo.sandbox("--max-tokens", 8, "claude", "-p", "go", env=key_for("claude", model), status=125).stderr
    assert "--max-tokens cannot be applied" in refusal and model.requests == []


def test_a_live_isolated_script_has_steps_and_is_applied_as_it_goes(repo):
    live = repo.start("echo 1 > one", "--isolate", "--on-exit", "keep", then="echo 2 >> one; echo 3 > three")
    wait_until(lambda: repo.json("log"))
    assert repo.json("apply")["step"] == 1 and repo.read("one") == "1\n"
    live.communicate()
    assert live.returncode == 0 and repo.read("one") == "1\n"
    repo.sandbox("apply")
    assert repo.read("one") + repo.read("three") == "1\n2\n3\n"
    repo.sandbox("revert", "--yes")
    assert repo.status() == ""


def test_a_large_change_is_shown_by_folder_with_its_findings_first(plain):
    plain.commit({".gitattributes": "api/*.ts linguist-generated\n"}).sandbox("snapshot")
    for name in [f"{folder}/{i}.ts" for folder in ["src/cart", "src/till", "api"] for i in range(15)] + ["app.min.js", "Cargo.lock", "a|b<i>.md"]:
        plain.write(name, "\n")
    review = plain.write(".envrc", "make\n").sandbox("show").stdout.splitlines()

    def at(text):
        return next(i for i, line in enumerate(review) if text in line)

    assert at("runs outside") < at("src/cart/* ") < at("lockfiles") < at("generated") and "16 files" in review[at("generated")]
    description = plain.sandbox("show", "--format", "markdown").stdout
    assert [line for line in description.splitlines() if line.startswith("##")] == [
        f"## {part}" for part in ["Prompts", "Files", "Dependencies", "Risks", "Tests", "Hosts"]
    ]
    assert "a|b" not in description and "**serious**" in description
