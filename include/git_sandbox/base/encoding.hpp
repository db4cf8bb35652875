#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace git_sandbox {

/// The length of the UTF-8 sequence that starts the text, and its code point. The length is 0 where it is not valid.
std::pair<std::size_t, char32_t> first_code_point(std::string_view text);

/// True for characters that reorder text or cannot be seen.
bool is_invisible(char32_t code_point);

/// As git judges it: by a NUL near the start.
bool is_binary(std::string_view content);

enum class Layout : unsigned char { one_line, keep_lines };

/// Text that is safe for a terminal: controls, invisible characters and stray bytes are spelled out.
std::string printable(std::string_view text, Layout layout = Layout::one_line);

enum class Colours : unsigned char { drop, keep };

/// The same for a program's output. Its other control sequences are dropped, and so is what it wrote over.
std::string printable_output(std::string_view text, Colours colours);

/// "UTF-16LE" or "UTF-16BE" where the bytes start with that mark, else nullptr.
const char* utf16_encoding(std::string_view bytes);
std::string convert_encoding(std::string_view bytes, const char* from, const char* to);
/// A text file as UTF-8, without its byte order mark.
std::string decode_text(std::string_view bytes);

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
/// Takes both alphabets, with or without padding.
std::optional<std::string> from_base64(std::string_view text);
std::string to_percent_encoding(std::string_view text);
std::string from_percent_encoding(std::string_view text);

} // namespace git_sandbox
