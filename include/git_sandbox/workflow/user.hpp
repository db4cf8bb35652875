#pragma once

#include "git_sandbox/secrets/finding.hpp"

#include <string_view>
#include <vector>

namespace git_sandbox {

/// How the workflow talks to whoever started it. Any text may come from the agent.
class User {
public:
    User() = default;
    User(const User&) = delete;
    User& operator=(const User&) = delete;
    virtual ~User() = default;

    /// A line of the banner, such as "secrets" and ".env hidden from the agent".
    virtual void tell(std::string_view topic, std::string_view text) = 0;
    virtual void warn(std::string_view text, std::string_view hint) = 0;
    /// What is going on, shown if it takes more than a second. Empty when it is over.
    virtual void working_on(std::string_view step) = 0;
    /// Shows what comes from the descriptor, until it ends.
    virtual void show_output(int fd) = 0;
    /// The agent is about to have the terminal.
    virtual void run_starts(unsigned id) = 0;

    /// Shows secrets that stand in the way. True where the user accepts them for good.
    virtual bool accepts(const std::vector<Finding>& findings) = 0;
    /// False where there is nobody to ask.
    virtual bool confirms(std::string_view question) = 0;
};

} // namespace git_sandbox
