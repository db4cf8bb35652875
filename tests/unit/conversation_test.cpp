#include "git_sandbox/agent/conversation.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/config/load.hpp"
#include "git_sandbox/config/settings.hpp"
#include "test.hpp"

using namespace git_sandbox;

TEST_CASE("the prompt is what the user typed last, in a request that offers tools")
{
    CHECK(prompt_in(
              R"({"tools": [1], "messages": [{"role": "user", "content": "old"}, {"role": "assistant", "content": "x"},
        {"role": "user", "content": [{"text": "<note>ours</note>"}, {"text": " fix it "}, {"text": "<note/>"}]}]})") ==
          "fix it");
    CHECK(prompt_in(R"({"tool_choice": "auto", "input": [{"role": "user", "content": [{"text": "go"}]}]})") == "go");
    CHECK(prompt_in(R"({"tools": [1], "contents": [{"role": "user", "parts": [{"text": "go"}]}]})") == "go");
    for (const auto* other :
         {R"({"messages": [{"role": "user", "content": "a title"}]})", "", "[1", R"({"tools": 1, "input": 2})"})
        CHECK(prompt_in(other).empty());
}

TEST_CASE("a conversation is resumed by its id, in the worktree that it had")
{
    const auto agents = Settings::from(Layers()).agents;
    const auto& claude = agents.at("claude");
    CHECK(resuming(claude, {"id"}, {"-w", "feat", "--model", "x", "do it"}) == Strings{"-w", "feat", "--resume", "id"});
    CHECK(resuming(claude, {}, {}) == Strings{"--continue"});
    CHECK(branching_off(claude, {"id"}, {"-p", "more"}) == Strings{"--resume", "id", "--fork-session", "-p", "more"});
    CHECK(branching_off(claude, {"id"}, {"--resume", "other"}) == Strings{"--resume", "other"});
    CHECK(branching_off(agents.at("codex"), {"id"}, {"exec", "more"}) == Strings{"exec", "resume", "id", "more"});
}

TEST_CASE("a program's output keeps its colours and no other control")
{
    const std::string output = "\x1b[2mdim\x1b[22m\x1b[2J\x1b]0;title\x07\r\n10%\r100%\n\x1b[8m\x1bZ";
    CHECK(printable_output(output, Colours::keep) == "\x1b[2mdim\x1b[22m\x1b[0m\n100%\n\x1b[8m\\x1bZ\x1b[0m");
    CHECK(printable_output(output, Colours::drop) == "dim\n100%\n\\x1bZ");
}
