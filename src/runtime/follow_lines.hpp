#pragma once

#include "git_sandbox/base/process.hpp"

namespace git_sandbox {

using LineTaker = std::function<void(std::string_view)>;

/// Passes on the latest line of each piece that comes, until the end. Returns the last few lines.
std::string follow_lines(int fd, const LineTaker& on_line);

/// Runs the command so. Returns the end of its output on failure, else nothing.
std::optional<std::string> failure_of(const Command& command, const LineTaker& on_line);

} // namespace git_sandbox
