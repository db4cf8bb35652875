#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace git_sandbox {

using Strings = std::vector<std::string>;

/// The non-empty pieces between any of the separators.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);
/// Every line, empty ones too, without its LF or CRLF.
std::vector<std::string_view> lines(std::string_view text);
/// The pieces of git's -z output.
std::vector<std::string_view> split_nul(std::string_view text);
/// The text on each side of the first separator. With no separator, all of it is on the left.
std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separator);
std::string_view trim(std::string_view text, std::string_view characters = " \t\r\n");
std::string join(const Strings& parts, std::string_view separator);
/// "a, b, c and 4 more".
std::string join_some(const Strings& parts, std::size_t most = 3);
/// With an ellipsis in place of what is past so many bytes. No character is cut in two.
std::string shortened(std::string_view text, std::size_t most);
/// With one space for each run of white space.
std::string on_one_line(std::string_view text);

std::string lowercase(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool contains(std::string_view text, std::string_view part);
std::optional<std::uint64_t> parse_number(std::string_view text, int base = 10);
/// "1 file", "2 files".
std::string counted(std::size_t count, std::string_view noun);
/// Quotes a word for a POSIX shell, for commands that are shown to the user.
std::string shell_quote(std::string_view word);
/// The words of a command line, less their quotes. Nothing is expanded.
Strings shell_words(std::string_view line);

} // namespace git_sandbox
