#include "mcp_messages.hpp"

#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/network/sockets.hpp"
#include "request_reader.hpp"

#include <csignal>

namespace git_sandbox {

std::string note_calls(std::string_view message, const McpServer& server)
{
    Json parsed;
    try {
        parsed = parse_json(message);
    } catch (const Error&) {
        return {};
    }
    for (const auto& one : parsed.is_array() ? parsed : Json::array({parsed}))
        if (text_of(one, "method") == "tools/call")
            server.on_call();
    return parsed.dump(-1, ' ', true, Json::error_handler_t::replace) + "\n";
}

void serve_with_program(const McpServer& server, int socket, std::string unread, const std::atomic<bool>& stopping)
{
    // Never in the work tree, where `npx` or `python -m` would run what the agent has put there.
    const TempFolder empty(cache_folder());
    auto command = server.command;
    if (command.folder.empty())
        command.folder = empty.path();
    const auto nothing = open_file("/dev/null", O_WRONLY);
    Pipe input;
    Process program(command, {input.read_end.get(), socket, nothing.get()}, Process::Group::its_own);
    input.read_end.reset();

    while (!stopping && !program.try_wait() && unread.size() < RequestReader::largest_body) {
        if (const auto end = unread.find('\n'); end != std::string::npos) {
            send_until(stopping, input.write_end.get(), note_calls(unread.substr(0, end), server));
            unread.erase(0, end + 1);
        } else if (wait_to_read(socket, 100)) {
            const auto more = receive_some(socket);
            if (more.empty())
                break;
            unread += more;
        }
    }
    // The steps of a shutdown, as MCP gives them. The last comes with the destructor.
    input.write_end.reset();
    for (int tick = 0; tick < 200 && !program.try_wait(); ++tick) {
        if (tick == 100)
            program.signal(SIGTERM);
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}

} // namespace git_sandbox
