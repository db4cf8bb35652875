#include "git_sandbox/network/scripted_model.hpp"

#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/config/embedded.hpp"
#include "git_sandbox/network/sockets.hpp"
#include "request_reader.hpp"

#include <fmt/format.h>

namespace git_sandbox {

ScriptedModel::ScriptedModel(std::string tool, std::string parameter, std::string key)
    : tool_(std::move(tool)), parameter_(std::move(parameter)), key_(std::move(key)), listener_(listen_on_loopback(0))
{
    thread_ = std::thread([this] {
        while (!stopping_)
            if (const auto socket = wait_to_read(listener_.get(), 50) ? accept_connection(listener_.get()) : Fd())
                if (wait_to_read(socket.get(), 5000))
                    answer(socket.get());
    });
}

ScriptedModel::~ScriptedModel()
{
    stopping_ = true;
    thread_.join();
}

std::string ScriptedModel::url() const
{
    return fmt::format("http://127.0.0.1:{}", port_of(listener_.get()));
}

void ScriptedModel::answer(int socket)
{
    static const auto apis = parse_toml(embedded("config/scripted-model.toml"));
    std::atomic<std::size_t> held = 0;
    Client client(socket);
    RequestReader reader(client, held);
    auto request = reader.next();
    if (!request || !reader.hold_body(*request))
        return;
    const auto path = cut(request->target, "?").first;
    const auto& api = member(apis, path.substr(path.find_last_of("/:") + 1));
    if (api.is_null() ||
        std::ranges::none_of(request->headers, [&](const auto& header) { return header.second.ends_with(key_); }))
        return client.refuse(404, "the scripted model has no answer to this");

    // The result is not in the command, so only a shell can have made it.
    const Json input{{parameter_, "echo trial-$((6 * 7))"}};
    const bool has_result = contains(request->body, "trial-42");
    progress_ = std::max(progress_.load(), has_result ? Progress::saw_result : Progress::was_asked);
    const bool calls = !has_result && contains(request->body, tool_) && ++calls_ <= 5;
    std::string events;
    for (auto event : strings_of(api[calls ? "call" : "end"])) {
        for (const auto& [name, value] : {std::pair{"$TOOL", Json(tool_)},
                                          {"$INPUT", input},
                                          {"$TEXT", Json(input.dump())},
                                          {"$WORDS", Json(last_words)}})
            event = replace_all(event, name, value.dump());
        const auto type = text_of(parse_json(event), "type");
        events += fmt::format("{}data: {}\n\n", type.empty() ? "" : "event: " + type + "\n", event);
    }
    send_all(
        socket,
        fmt::format(
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}",
            events.size(), events));
}

} // namespace git_sandbox
