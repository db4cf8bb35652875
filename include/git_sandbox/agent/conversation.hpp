#pragma once

#include "git_sandbox/config/agent.hpp"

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

/// Keeps that file up to date, so that it outlasts a crash. Thread-safe.
class ConversationLog {
public:
    ConversationLog(const Agent& agent, const fs::path& run_folder)
        : header_(agent.conversation_header), search_paths_(agent.search_paths), file_(conversation_file(run_folder))
    {
    }

    void see_request(std::string_view path, const std::vector<std::pair<std::string, std::string>>& headers,
                     std::string_view body);
    void change(const std::function<void(Conversation&)>& edit);

private:
    std::string header_;
    Strings search_paths_;
    fs::path file_;
    std::mutex mutex_;
    Conversation conversation_;
    unsigned requests_ = 0;
};

/// What the user typed last, in a request of any of the vendors' shapes. Empty for the agent's own errands.
std::string prompt_in(std::string_view request_body);

/// The arguments that go on with the conversation of a run which had these. With no id, it is the latest.
Strings resuming(const Agent& agent, const Conversation& conversation, const Strings& earlier_arguments);

/// The user's arguments, set to go on from a copy of the conversation, unless they name one themselves.
Strings branching_off(const Agent& agent, const Conversation& conversation, Strings arguments);

} // namespace git_sandbox
