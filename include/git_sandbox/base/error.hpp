#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace git_sandbox {

/// A failure that the user can act on: what happened, and what to do next.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, std::string hint = {})
        : std::runtime_error(message), hint_(std::move(hint))
    {
    }

    const std::string& hint() const { return hint_; }

private:
    std::string hint_;
};

/// Throws "cannot ACTION SUBJECT: reason", with the reason from errno.
[[noreturn]] void throw_errno(std::string_view action, std::string_view subject);

} // namespace git_sandbox
