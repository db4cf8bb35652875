#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace git_sandbox {

/// "512m", "4 GiB". Units are powers of 1024, as the engines read them.
std::optional<std::uint64_t> parse_size(std::string_view text);
/// "90s", "30m", "2h", or plain seconds.
std::optional<std::chrono::seconds> parse_duration(std::string_view text);
std::string format_size(std::uint64_t bytes);
std::string format_duration(std::int64_t seconds);
std::int64_t unix_time();

} // namespace git_sandbox
