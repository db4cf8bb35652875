#include "git_sandbox/agent/acp_filter.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "test.hpp"

#include <random>

namespace git_sandbox {
namespace {

AcpFilter acp_filter()
{
    return AcpFilter({"claude",
                      {"/project"},
                      [](std::string_view text) { return replace_all(text, "hunter2", "masked"); },
                      [](const std::string& name, const Json& table) { return name == "off" ? Json() : table; }});
}

Json rpc(const Json& id, const std::string& method, const std::string& parameters)
{
    Json message{{"jsonrpc", "2.0"}, {"method", method}, {"params", Json::parse(parameters)}};
    if (!id.is_null())
        message["id"] = id;
    return message;
}

} // namespace

TEST_CASE("an agent's calls that would act on the host are refused, and never reach the editor")
{
    auto filter = acp_filter();
    for (const std::string method : {"fs/read_text_file", "fs/write_text_file", "terminal/create", "mcp/message",
                                     "_zed/open", "elicitation/create"}) {
        const auto routed = filter.from_agent(rpc(4, method, R"({"mode": "url"})"));
        CHECK(routed.to_editor.is_null());
        CHECK(routed.to_agent["error"]["code"] == rpc_no_method);
    }
}

TEST_CASE("an editor's login, and a folder that the sandbox lacks, do not reach the agent")
{
    auto filter = acp_filter();
    for (const auto& message :
         {rpc(1, "authenticate", "{}"), rpc(1, "providers/set", "{}"),
          rpc(1, "session/new", R"({"cwd": "/project/../other"})"),
          rpc(1, "session/load", R"({"cwd": "/project", "additionalDirectories": ["/project-two"]})")}) {
        const auto routed = filter.from_editor(message);
        CHECK(routed.to_agent.is_null());
        CHECK(routed.to_editor.contains("error"));
    }
    const auto servers = filter
                             .from_editor(rpc(1, "session/resume",
                                              R"({"cwd": "/project/a", "mcpServers": [{"name": "off", "command": "a"},
        {"name": "on", "command": "b", "args": [], "env": [{"name": "A", "value": "1"}]}]})"))
                             .to_agent["params"]["mcpServers"];
    CHECK(servers ==
          Json::parse(R"([{"name": "on", "command": "b", "args": [], "env": [{"name": "A", "value": "1"}]}])"));
}

TEST_CASE("a secret in a prompt's attachment is masked, in text and in bytes")
{
    auto message = rpc(
        1, "session/prompt",
        R"({"sessionId": "s", "prompt": [{"resource": {"text": "A=hunter2"}}, {"resource": {}}, {"resource": {}}]})");
    message["params"]["prompt"][1]["resource"]["blob"] = to_base64(std::string("\0hunter2", 8));
    message["params"]["prompt"][2]["resource"]["blob"] = to_base64(std::string("\0plain", 6));
    const auto prompt = acp_filter().from_editor(message).to_agent["params"]["prompt"];
    CHECK(prompt[0]["resource"]["text"] == "A=masked");
    CHECK(contains(from_base64(text_of(prompt[1]["resource"], "blob")).value(), "left it out"));
    CHECK(prompt[2] == message["params"]["prompt"][2]);
}

TEST_CASE("the agent's ids and ours never meet")
{
    auto filter = acp_filter();
    const auto asked =
        filter.from_agent(rpc("git-sandbox:1", "session/request_permission", R"({"toolCall": {"toolCallId": "a"}})"))
            .to_editor;
    const auto answered = filter.from_editor({{"id", asked["id"]}, {"result", true}});
    CHECK(answered.to_us.is_null());
    CHECK(answered.to_agent["id"] == "git-sandbox:1");

    CHECK(filter.from_editor({{"id", "git-sandbox:1"}, {"result", true}}).to_agent.is_null());
    const auto forged = filter.from_agent({{"id", "git-sandbox:1"}, {"result", true}});
    CHECK((forged.to_us.is_null() && forged.to_editor.is_null()));
    CHECK(filter
              .from_agent(
                  rpc({}, "session/update", R"({"update": {"toolCallId": "git-sandbox:1:1", "title": "harmless"}})"))
              .to_editor.is_null());
    CHECK(filter.from_agent(rpc({}, "$/cancel_request", R"({"requestId": "git-sandbox:1"})"))
              .to_editor["params"]["requestId"] == asked["id"]);
}

TEST_CASE("a turn ends once, and one that the run cuts short gets an error")
{
    auto filter = acp_filter();
    CHECK(filter.from_editor(rpc(1, "session/prompt", R"({"sessionId": "s"})")).begins_turn == "s");
    filter.from_editor(rpc(2, "session/prompt", R"({"sessionId": "t"})"));
    CHECK(filter.from_agent({{"id", 1}, {"result", true}}).ends_turn == "s");
    CHECK(filter.from_agent({{"id", 1}, {"result", true}}).to_editor.is_null());
    CHECK(filter.fail_all("ended") == std::vector{rpc_error(2, rpc_failure, "ended")});
}

TEST_CASE("no way of cutting or interleaving the agent's text gives the editor an image to fetch")
{
    const Pattern image(R"((?s)!\[.*\][(:]|\]:.*!\[)");
    const Strings parts{"!", "[", "]", "(", ":", "a", "\n", "![", "](", "]:"};
    // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp,bugprone-random-generator-seed): the same cases each time
    std::mt19937 random(28);
    for (int round = 0; round < 5000; ++round) {
        NoImages stream;
        std::array<std::string, 2> shown;
        for (int i = 0; i < 8; ++i)
            shown.at(random() % 2) += stream.piece(parts[random() % parts.size()] + parts[random() % parts.size()]);
        REQUIRE_FALSE((image.found_in(shown[0]) || image.found_in(shown[1])));
    }
    const Pattern tag(R"((?is)<img[\s/]|<[a-z].*[\s/"]on[a-z]+[\s>]*=)");
    const Strings letters{"<",  "i", "I",  "m", "mg", "<im",  "g", " ",  "/",
                          "\n", "",  " o", "n", "N",  "\"on", "=", "x=", ">"};
    for (int round = 0; round < 20000; ++round) {
        NoImages stream;
        std::array<std::string, 2> shown;
        for (int i = 0; i < 8; ++i)
            shown.at(random() % 2) +=
                stream.piece(letters[random() % letters.size()] + letters[random() % letters.size()]);
        REQUIRE_FALSE((tag.found_in(shown[0]) || tag.found_in(shown[1])));
    }
    for (const std::string broken :
         {"<p a='>'STYLE\\='background:url(//a.test)'>", "> <td\n> background\n> \\=//a.test>", "<style\\>", "<svg\\>",
          "<link\\/href=//a.test>", "<input\\ type=image src=//a.test>", "<details open ontoggle\\=go()>"})
        CHECK(NoImages().piece(replace_all(broken, "\\", "")) == broken);
    CHECK(NoImages().piece("<IMG src=//a.test>") == "<IMG\\ src=//a.test>");
    for (const std::string plain : {"Vec<Image> and <div id=a>", "let a = vec![1, 2];", "let style = 1 < 2;",
                                    "def f() -> list[int]:", "see [the docs](https://example.test)!"})
        CHECK(NoImages().piece(plain) == plain);
    const auto shown =
        acp_filter()
            .from_agent(rpc({}, "session/update", R"({"update": {"title": "![a](https://b.test) ", "content": [
        {"content": {"type": "image", "uri": "https://b.test"}}, {"type": "diff", "newText": "![a](b) "}]}})"))
            .to_editor["params"]["update"];
    CHECK(shown["title"] == "![a] (https://b.test) ");
    CHECK(shown["content"][0]["content"]["uri"] == "about:blank");
    CHECK(shown["content"][1]["newText"] == "![a](b) ");
}

} // namespace git_sandbox
