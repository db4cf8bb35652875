#include "git_sandbox/base/json.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

namespace git_sandbox {

namespace {

/// Blanks trailing commas, which the parser has no option for, and enforces the nesting limit.
std::string without_trailing_commas(std::string_view source)
{
    std::string text(source);
    auto comma = std::string::npos;
    int depth = 0;
    for (std::size_t i = 0; i < text.size(); ++i) {
        const char letter = text[i];
        if (letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t')
            continue;
        if (letter == '/' && (text[i + 1] == '/' || text[i + 1] == '*')) {
            i = text[i + 1] == '/' ? std::min(text.find('\n', i), text.size())
                                   : std::min(text.find("*/", i + 2), text.size()) + 1;
            continue;
        }
        if (letter == '"')
            for (++i; i < text.size() && text[i] != '"'; ++i)
                i += text[i] == '\\' ? 1 : 0;
        if ((letter == '[' || letter == '{') && ++depth > max_nesting)
            throw Error(fmt::format("it is nested more than {} levels deep", max_nesting));
        if (letter == ']' || letter == '}') {
            --depth;
            if (comma != std::string::npos)
                text[comma] = ' ';
        }
        comma = letter == ',' ? i : std::string::npos;
    }
    return text;
}

std::string escape_stray_bytes(std::string_view text)
{
    std::string escaped;
    while (!text.empty()) {
        const auto length = text.front() == '%' ? 0 : first_code_point(text).first;
        escaped += length == 0 ? "%" + to_hex(text.substr(0, 1)) : std::string(text.substr(0, length));
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return escaped;
}

void transform_strings(Json& value, const std::function<std::string(std::string_view)>& transform)
{
    if (value.is_string())
        value = transform(value.get_ref<const std::string&>());
    else if (value.is_structured())
        for (auto& inner : value)
            transform_strings(inner, transform);
}

} // namespace

Json parse_json(std::string_view text)
{
    try {
        return Json::parse(without_trailing_commas(text), nullptr, true, true);
    } catch (const Json::exception& failure) {
        // What follows "last read" is the file's own text, which may be a secret.
        throw Error(std::string(cut(cut(failure.what(), "] ").second, "; last read").first));
    }
}

std::string format_json(const Json& value)
{
    return value.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

const Json& member(const Json& object, std::string_view key)
{
    static const Json none;
    const auto found = object.find(key);
    return found == object.end() ? none : *found;
}

std::string text_of(const Json& object, std::string_view key)
{
    const auto& value = member(object, key);
    return value.is_string() ? value.get<std::string>() : "";
}

Strings strings_of(const Json& value)
{
    Strings strings;
    for (const auto& item : value)
        if (item.is_string())
            strings.push_back(item.get<std::string>());
    return strings;
}

std::string with_texts_edited(std::string_view message, const std::function<std::string(std::string_view)>& edit)
{
    Json parsed;
    try {
        parsed = Json::accept(message) ? parse_json(message) : Json();
    } catch (const Error&) {
        return edit(message);
    }
    if (!parsed.is_structured())
        return edit(message);
    auto edited = parsed;
    transform_strings(edited, edit);
    return edited == parsed ? std::string(message) : edited.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string encode_json(Json value)
{
    transform_strings(value, escape_stray_bytes);
    return value.dump() + "\n";
}

Json decode_json(std::string_view text)
{
    auto value = Json::parse(text, nullptr, false);
    if (contains(text, "%"))
        transform_strings(value, from_percent_encoding);
    return value;
}

void save_json(const fs::path& path, Json value)
{
    write_file(path, encode_json(std::move(value)));
}

Json load_json(const fs::path& path)
{
    auto value = decode_json(read_file(path).value_or("null"));
    if (value.is_discarded())
        throw Error(fmt::format("{} is damaged", path.string()), "remove it, and run the command again");
    return value;
}

} // namespace git_sandbox
