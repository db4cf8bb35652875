#include "git_sandbox/base/toml.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/pattern.hpp"

#include <toml++/toml.h>

#include <sstream>

namespace git_sandbox {

namespace {

Json convert(const toml::node& node, const std::string& key, KeyLines* key_lines, int depth)
{
    if (depth > max_nesting)
        throw Error(
            fmt::format("line {}: it is nested more than {} levels deep", node.source().begin.line, max_nesting));
    if (key_lines != nullptr)
        key_lines->emplace(key, node.source().begin.line);
    if (const auto* table = node.as_table()) {
        auto object = Json::object();
        for (const auto& [name, inner] : *table) {
            const std::string text(name.str());
            object[text] = convert(inner, key.empty() ? text : fmt::format("{}.{}", key, text), key_lines, depth + 1);
        }
        return object;
    }
    if (const auto* items = node.as_array()) {
        auto array = Json::array();
        for (const auto& inner : *items)
            array.push_back(convert(inner, key, nullptr, depth + 1));
        return array;
    }
    if (const auto* text = node.as_string())
        return text->get();
    if (const auto* number = node.as_integer())
        return number->get();
    if (const auto* number = node.as_floating_point())
        return number->get();
    if (const auto* flag = node.as_boolean())
        return flag->get();
    return {};
}

void add_to(toml::array& items, const Json& value)
{
    toml::array inner;
    for (const auto& item : value.is_array() ? value : Json::array())
        add_to(inner, item);
    if (value.is_object()) {
        toml::table table;
        for (const auto& [key, item] : value.items()) {
            add_to(inner, item);
            if (!inner.empty())
                table.insert(key, std::move(inner.back()));
            inner.clear();
        }
        items.push_back(std::move(table));
    } else if (value.is_array()) {
        items.push_back(std::move(inner));
    } else if (value.is_string()) {
        items.push_back(value.get<std::string>());
    } else if (value.is_boolean()) {
        items.push_back(value.get<bool>());
    } else if (value.is_number_integer()) {
        items.push_back(value.get<std::int64_t>());
    } else if (value.is_number()) {
        items.push_back(value.get<double>());
    }
}

/// toml++ limits the nesting of values but not of dotted keys, and overflows the stack on a long one.
void refuse_deep_keys(std::string_view text)
{
    static const Pattern deep_key(
        fmt::format(R"re((?:\.[ \t]*(?:[\w-]+|"(?:[^"\\]|\\.)*"|'[^']*')[ \t]*){{{}}})re", max_nesting));
    const auto all = lines(text);
    for (std::size_t i = 0; i < all.size(); ++i)
        if (std::ranges::count(all[i], '.') >= max_nesting && deep_key.found_in(all[i]))
            throw Error(fmt::format("line {}: it is nested more than {} levels deep", i + 1, max_nesting));
}

} // namespace

Json parse_toml(std::string_view text, KeyLines* key_lines)
{
    refuse_deep_keys(text);
    try {
        return convert(toml::parse(text), "", key_lines, 0);
    } catch (const toml::parse_error& failure) {
        throw Error(fmt::format("line {}: {}", failure.source().begin.line, failure.description()));
    }
}

std::string format_toml(const Json& table)
{
    toml::array holder;
    add_to(holder, table);
    std::ostringstream text;
    text << toml::toml_formatter(holder.front(), toml::format_flags::allow_unicode_strings) << '\n';
    return text.str();
}

} // namespace git_sandbox
