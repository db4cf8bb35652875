#pragma once

#include "git_sandbox/base/paths.hpp"

#include <nlohmann/json.hpp>

namespace git_sandbox {

using Json = nlohmann::json;

/// Documents nested deeper than this are refused, since code that walks them recurses.
inline constexpr int max_nesting = 100;

/// Takes comments and trailing commas, as editors and bun write them. Throws an Error that names the place.
Json parse_json(std::string_view text);
/// For output: indented, plain ASCII, and stray bytes replaced.
std::string format_json(const Json& value);

/// The member, or null where there is none or the value is no object.
const Json& member(const Json& object, std::string_view key);
/// The member where it is a string, else "".
std::string text_of(const Json& object, std::string_view key);
/// A string as a list of one, or the strings in a list.
Strings strings_of(const Json& value);

/// A message with each of its strings edited, where it is JSON, and else edited as one text.
std::string with_texts_edited(std::string_view message, const std::function<std::string(std::string_view)>& edit);

/// Our own files. Unlike plain JSON they keep any bytes in a string, since file names need not be UTF-8.
void save_json(const fs::path& path, Json value);
/// The same as one line of text, and back. The value is discarded where the text is damaged.
std::string encode_json(Json value);
Json decode_json(std::string_view text);
/// Null for a missing file.
Json load_json(const fs::path& path);

} // namespace git_sandbox
