#pragma once

#include "git_sandbox/config/agent.hpp"

namespace git_sandbox {

struct KeyRelay;

/// What a run's requests to the model have shown. Either part may be empty.
struct Conversation {
    /// The latest one's.
    std::string id;
    /// The start of the first.
    std::string prompt;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Conversation, id, prompt)

inline fs::path conversation_file(const fs::path& run_folder)
{
    return run_folder / "conversation.json";
}

/// Has the relay keep that file up to date.
void watch_conversation(const Agent& agent, const fs::path& run_folder, KeyRelay& relay);

/// What the user typed last, in a request of any of the vendors' shapes. Empty for the agent's own errands.
std::string prompt_in(std::string_view request_body);

/// The arguments that go on with the conversation of a run which had these. With no id, it is the latest.
Strings resuming(const Agent& agent, const Conversation& conversation, const Strings& earlier_arguments);

/// The user's arguments, set to go on from a copy of the conversation, unless they name one themselves.
Strings branching_off(const Agent& agent, const Conversation& conversation, Strings arguments);

} // namespace git_sandbox
