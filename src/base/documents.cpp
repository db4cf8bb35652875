#include "git_sandbox/base/documents.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/pattern.hpp"

#include <yaml-cpp/yaml.h>

namespace git_sandbox {

namespace {

Json convert(const YAML::Node& node, int depth, std::int64_t& budget)
{
    if (depth > max_nesting)
        throw Error(fmt::format("it is nested more than {} levels deep", max_nesting));
    budget -= 1 + (node.IsScalar() ? std::ssize(node.Scalar()) : 0);
    if (budget < 0)
        throw Error("its aliases expand to many times its size");
    Json value;
    if (node.IsScalar())
        value = node.Scalar();
    for (const auto& item : node) {
        if (node.IsSequence())
            value.push_back(convert(item, depth + 1, budget));
        else
            value[item.first.Scalar()] = convert(item.second, depth + 1, budget);
    }
    return value;
}

} // namespace

Json parse_yaml(const std::string& text)
{
    try {
        std::int64_t budget = (20 * std::ssize(text)) + 100'000;
        // pnpm can write two documents, of which the last is the project's.
        const auto documents = YAML::LoadAll(text);
        auto value = documents.empty() ? Json() : convert(documents.back(), 0, budget);
        if (!value.is_object() && !value.is_null())
            throw Error("it is not a YAML mapping");
        return value;
    } catch (const YAML::Exception& failure) {
        throw Error(fmt::format("line {}: {}", failure.mark.line + 1, failure.msg));
    }
}

Json parse_json_object(std::string_view text)
{
    auto value = parse_json(text);
    if (!value.is_object())
        throw Error("it is not a JSON object");
    return value;
}

std::vector<IniOption> parse_ini(std::string_view text)
{
    static const Pattern option(R"(^([^=:]+?)\s*[=:]\s*(.*)$)");
    std::vector<IniOption> options;
    std::string section;
    auto key_depth = std::string_view::npos;
    for (const auto line : lines(text)) {
        const auto value = trim(line);
        if (value.empty() || value.starts_with('#') || value.starts_with(';'))
            continue;
        const auto depth = line.find_first_not_of(" \t");
        const auto parts = option.find(value);
        if (depth > key_depth) {
            options.back().lines.emplace_back(value);
        } else if (value.starts_with('[')) {
            section = lowercase(trim(cut(value, "]").first, "[ "));
            key_depth = std::string_view::npos;
        } else if (!parts.empty()) {
            options.push_back({section, std::string(parts[1]), {std::string(parts[2])}});
            key_depth = depth;
        }
    }
    return options;
}

pugi::xml_document parse_xml(std::string_view text)
{
    pugi::xml_document document;
    const auto result = document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_trim_pcdata,
                                             pugi::encoding_utf8);
    if (!result)
        throw Error(fmt::format("line {}: {}",
                                std::ranges::count(text.substr(0, static_cast<std::size_t>(result.offset)), '\n') + 1,
                                result.description()));
    return document;
}

std::vector<pugi::xml_node> elements_named(const pugi::xml_node& top, std::string_view name)
{
    std::vector<pugi::xml_node> found;
    top.find_node([&, wanted = lowercase(name)](const pugi::xml_node& node) {
        if (lowercase(node.name()) == wanted)
            found.push_back(node);
        return false;
    });
    return found;
}

void visit_members(const Json& value, const std::function<void(const std::string&, const Json&, const Json&)>& visit)
{
    if (!value.is_structured())
        return;
    for (const auto& [key, inner] : value.items()) {
        if (value.is_object())
            visit(key, inner, value);
        visit_members(inner, visit);
    }
}

} // namespace git_sandbox
