#include "git_sandbox/base/documents.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

/// MSBuild takes a value as an attribute or as a child, and in any case.
std::string field(const pugi::xml_node& node, std::initializer_list<std::string_view> names)
{
    for (const auto name : names) {
        for (const auto& attribute : node.attributes())
            if (lowercase(attribute.name()) == name)
                return std::string(trim(attribute.value()));
        for (const auto& child : node.children())
            if (lowercase(child.name()) == name)
                return child.child_value();
    }
    return {};
}

} // namespace

Manifest read_nuget_project(const ManifestFile& file)
{
    const auto document = parse_xml(file.text);
    Manifest manifest;
    for (const auto* element : {"PackageReference", "PackageVersion", "GlobalPackageReference", "package"}) {
        for (const auto& node : elements_named(document, element)) {
            const auto name = field(node, {"include", "update", "id"});
            const auto version = field(node, {"versionoverride", "version"});
            if (!name.empty())
                manifest.packages.push_back(
                    {.name = name,
                     .version = version.empty() ? "managed" : version,
                     .is_exact = !version.empty() && version.find_first_of("[(*$") == std::string::npos,
                     .is_direct = true});
        }
    }
    for (const auto& sources : elements_named(document, "packageSources"))
        for (const auto& node : sources.children())
            manifest.registries.push_back(field(node, {"value"}));
    return manifest;
}

Manifest read_nuget_lock(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    Manifest manifest;
    for (const auto& framework : member(json, "dependencies"))
        for (const auto& [name, entry] : framework.items())
            if (text_of(entry, "type") != "Project")
                manifest.packages.push_back({.name = name,
                                             .version = text_of(entry, "resolved"),
                                             .is_direct = text_of(entry, "type") == "Direct",
                                             .checksums = {"sha512:" + text_of(entry, "contentHash")}});
    return manifest;
}

} // namespace git_sandbox
