#pragma once

#include "git_sandbox/base/json.hpp"

#include <pugixml.hpp>

namespace git_sandbox {

/// YAML as a JSON value, with every scalar as a string. Throws an Error past the limits on nesting and aliases.
Json parse_yaml(const std::string& text);
/// JSON that must be an object.
Json parse_json_object(std::string_view text);

struct IniOption {
    std::string section;
    std::string key;
    /// The text after the key, and each further line of the value.
    Strings lines;
};

/// As Python's configparser has it: a value goes on in the lines that are indented further than its key.
std::vector<IniOption> parse_ini(std::string_view text);
pugi::xml_document parse_xml(std::string_view text);
/// Every element of this name, in any case and at any depth.
std::vector<pugi::xml_node> elements_named(const pugi::xml_node& top, std::string_view name);
/// Visits each member of each object, at any depth, with the object that holds it.
void visit_members(const Json& value,
                   const std::function<void(const std::string& key, const Json& inner, const Json& holder)>& visit);

} // namespace git_sandbox
