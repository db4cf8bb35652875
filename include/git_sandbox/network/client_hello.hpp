#pragma once

#include <string>
#include <string_view>

namespace git_sandbox {

/// What the first bytes through a tunnel say about where they are going.
struct ClientHello {
    enum class State : unsigned char { incomplete, not_tls, malformed, complete };
    State state = State::incomplete;
    /// Empty where the client names none.
    std::string server_name;

    static ClientHello parse(std::string_view bytes);
};

} // namespace git_sandbox
