#pragma once

#include "git_sandbox/agent/model_talk.hpp"
#include "git_sandbox/config/agent.hpp"
#include "git_sandbox/network/proxy.hpp"

#include <mutex>

namespace git_sandbox {

/// What a run's relayed requests have shown. Any part may be empty.
struct Conversation {
    /// The latest one's.
    std::string id;
    /// The start of the first.
    std::string prompt;
    /// By MCP server: those that the host ran, and the remote ones.
    std::map<std::string, std::uint64_t> lent_calls;
    std::map<std::string, std::uint64_t> remote_calls;
    /// How often the vendor was asked to search or fetch, and the first of those queries and addresses.
    std::uint64_t search_count = 0;
    Strings searches;

    bool operator==(const Conversation&) const = default;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Conversation, id, prompt, lent_calls, remote_calls, search_count,
                                                searches)

inline fs::path conversation_file(const fs::path& run_folder)
{
    return run_folder / "conversation.json";
}

/// Gives so many bytes of a text that is to be kept, without its secrets.
using TextMask = std::function<std::string(std::string_view, std::size_t)>;

/// Keeps that file up to date, so that it outlasts a crash. Thread-safe.
class ConversationLog {
public:
    ConversationLog(const Agent& agent, const fs::path& run_folder, TextMask mask)
        : header_(agent.conversation_header), search_paths_(agent.search_paths), words_(agent), mask_(std::move(mask)),
          file_(conversation_file(run_folder))
    {
    }

    void see_request(const ModelRequest& request);
    void change(const std::function<void(Conversation&)>& edit);

private:
    std::string header_;
    Strings search_paths_;
    AgentWords words_;
    TextMask mask_;
    fs::path file_;
    std::mutex mutex_;
    Conversation conversation_;
    unsigned requests_ = 0;
};

/// The arguments that go on with the conversation of a run which had these. With no id, it is the latest.
Strings resuming(const Agent& agent, const Conversation& conversation, const Strings& earlier_arguments);

/// The user's arguments, set to go on from a copy of the conversation, unless they name one themselves.
Strings branching_off(const Agent& agent, const Conversation& conversation, Strings arguments);

} // namespace git_sandbox
