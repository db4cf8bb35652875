#include "git_sandbox/agent/conversation.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/network/proxy.hpp"

#include <mutex>

namespace git_sandbox {

namespace {

/// The agents add blocks of their own to the user's turn, each in a tag.
std::string typed_text(const Json& message)
{
    const auto& content = member(message, message.contains("parts") ? "parts" : "content");
    std::string typed = content.is_string() ? content.get<std::string>() : "";
    for (const auto& block : content)
        if (const auto text = text_of(block, "text"); !text.empty() && !trim(text).starts_with('<'))
            typed = text;
    return typed.starts_with('<') ? "" : typed;
}

Strings by_id(const Agent& agent, const Conversation& conversation)
{
    if (conversation.id.empty() || agent.resume_by_id.empty())
        return agent.resume;
    auto arguments = agent.resume_by_id;
    arguments.push_back(conversation.id);
    return arguments;
}

} // namespace

std::string prompt_in(std::string_view request_body)
{
    constexpr std::size_t largest_body = std::size_t{8} << 20U;
    std::string prompt;
    try {
        const auto request = request_body.size() <= largest_body ? parse_json(request_body) : Json();
        // A request for a title, or to try the login, offers no tools.
        const bool offers_tools = !member(request, "tools").empty() || !member(request, "tool_choice").empty();
        for (const auto* key : {"messages", "input", "contents"})
            for (const auto& message : member(request, key))
                if (text_of(message, "role") == "user" && offers_tools)
                    prompt = typed_text(message);
    } catch (const Error&) {
        return {};
    }
    return std::string(trim(prompt).substr(0, 1000));
}

void watch_conversation(const Agent& agent, const fs::path& run_folder, KeyRelay& relay)
{
    struct Seen {
        std::mutex mutex;
        Conversation conversation;
        unsigned requests = 0;
    };

    relay.observe = [seen = std::make_shared<Seen>(), header = agent.conversation_header,
                     file = conversation_file(run_folder)](const auto& headers, std::string_view body) {
        // It goes into a command that the user is shown.
        static const Pattern plain_id(R"(^[0-9a-f][0-9a-f-]{7,63}$)");
        const std::scoped_lock lock(seen->mutex);
        auto now = seen->conversation;
        for (const auto& [name, value] : headers)
            if (lowercase(name) == header && plain_id.found_in(value))
                now.id = value;
        if (now.prompt.empty() && ++seen->requests <= 20)
            now.prompt = prompt_in(body);
        try {
            if (now.id != seen->conversation.id || now.prompt != seen->conversation.prompt)
                save_json(file, seen->conversation = now);
        } catch (const Error& failure) {
            log_line("conversation", failure.what());
        }
    };
}

Strings resuming(const Agent& agent, const Conversation& conversation, const Strings& earlier_arguments)
{
    Strings arguments;
    for (auto word = earlier_arguments.begin(); word != earlier_arguments.end(); ++word) {
        if (!has(agent.resume_keeps, cut(*word, "=").first))
            continue;
        if (contains(*word, "="))
            arguments.push_back(*word);
        else if (word + 1 != earlier_arguments.end() && !word[1].starts_with('-'))
            arguments.insert(arguments.end(), word, word + 2);
    }
    append(arguments, by_id(agent, conversation));
    return arguments;
}

Strings branching_off(const Agent& agent, const Conversation& conversation, Strings arguments)
{
    for (const auto* words : {&agent.resume, &agent.resume_by_id})
        if (!words->empty() && has(arguments, words->front()))
            return arguments;
    auto ours = by_id(agent, conversation);
    append(ours, agent.branch_off);
    const bool has_subcommand = !arguments.empty() && has(agent.resume_after, arguments.front());
    arguments.insert(arguments.begin() + (has_subcommand ? 1 : 0), ours.begin(), ours.end());
    return arguments;
}

} // namespace git_sandbox
