#pragma once

#include "git_sandbox/config/agent.hpp"

#include <optional>

namespace git_sandbox {

/// What to try, and how often.
struct Task {
    /// An agent's name, "shell" or "run"; and its arguments.
    std::string name;
    Strings arguments;
    /// In place of the settings' own.
    std::optional<std::string> test;
    unsigned copies = 1;
};

inline constexpr unsigned most_attempts = 200;

/// Throws an Error that says where a fault is. `copies` is for a task that names no number.
std::vector<Task> read_batch_file(const fs::path& path, const std::map<std::string, Agent>& agents, unsigned copies);

} // namespace git_sandbox
