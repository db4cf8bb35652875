#include "clue.hpp"

#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/toml.hpp"

namespace git_sandbox {

namespace {

Strings values_at(const std::string& key, const std::string& path, const std::string& text)
{
    if (key.empty())
        return {text};
    if (!path.ends_with(".json") && !path.ends_with(".toml") && !path.ends_with("Pipfile")) {
        const auto document = parse_xml(text);
        Strings values;
        for (const auto& found : document.select_nodes(key.c_str()))
            values.emplace_back(found.node().child_value());
        return values;
    }
    const auto document = path.ends_with(".json") ? parse_json(text) : parse_toml(text);
    if (const Json::json_pointer pointer(key); document.contains(pointer)) {
        const auto& value = document.at(pointer);
        return {value.is_string() ? value.get<std::string>()
                                  : value.dump(-1, ' ', false, Json::error_handler_t::replace)};
    }
    return {};
}

} // namespace

Strings versions_by_clue(const Json& clue, const std::string& path, const std::string& text)
{
    Strings versions;
    const auto add = [&](std::string_view found) {
        versions.push_back(replace_all(clue.value("version", "{}"), "{}", trim(found)));
    };
    for (const auto& value : values_at(text_of(clue, "key"), path, text)) {
        if (!clue.contains("match"))
            add(value);
        // A version file may go on with fallbacks, but one element can name several targets.
        for (const auto& match : Pattern(clue.value("match", "$.")).find_all(value))
            if (versions.empty() || clue.contains("key"))
                add(match.back());
    }
    return versions;
}

std::map<std::string, std::string> listed_tools(const std::string& path, const std::string& text)
{
    std::map<std::string, std::string> tools;
    if (!path.ends_with(".toml")) {
        for (const auto line : split(text, "\r\n"))
            if (const auto words = split(cut(line, "#").first, " \t"); words.size() >= 2)
                tools.emplace(words[0], words[1]);
        return tools;
    }
    const auto document = parse_toml(text);
    for (const auto& [name, listed] : member(document, "tools").items()) {
        const auto& first = listed.is_array() && !listed.empty() ? listed[0] : listed;
        const auto& version = first.is_object() ? member(first, "version") : first;
        tools[name] = version.is_string() ? version.get<std::string>() : version.is_number() ? version.dump() : "";
    }
    return tools;
}

} // namespace git_sandbox
