#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

/// "name/version@user/channel#revision%time".
std::optional<Package> from_conan_reference(std::string_view reference)
{
    static const Pattern shape(R"(^([\w.+-]+)/(\[[^\]]*\]|[\w.+-]+)(?:@[\w./-]*)?(?:#(\w+))?)");
    const auto parts = shape.find(reference);
    if (parts.empty())
        return std::nullopt;
    Package package{.name = std::string(parts[1]),
                    .version = std::string(parts[2]),
                    .is_exact = !parts[2].starts_with('['),
                    .is_direct = true};
    if (!parts[3].empty())
        package.checksums = {std::string("revision:").append(parts[3])};
    return package;
}

} // namespace

Manifest read_vcpkg(const ManifestFile& file)
{
    Manifest manifest;
    visit_members(parse_json_object(file.text), [&](const std::string& key, const Json& value, const Json&) {
        if (key == "repository" && value.is_string())
            manifest.registries.push_back(value);
        if (key != "dependencies" && key != "overrides")
            return;
        for (const auto& item : value) {
            const auto exact = text_of(item, "version") + text_of(item, "version-string") +
                               text_of(item, "version-semver") + text_of(item, "version-date");
            const auto range = item.contains("version>=") ? ">=" + text_of(item, "version>=") : "baseline";
            manifest.packages.push_back({.name = item.is_string() ? item.get<std::string>() : text_of(item, "name"),
                                         .version = exact.empty() ? range : exact,
                                         .is_exact = !exact.empty(),
                                         .is_direct = true});
        }
    });
    return manifest;
}

Manifest read_conanfile(const ManifestFile& file)
{
    Manifest manifest;
    bool lists_packages = false;
    const auto all = lines(file.text);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto line = trim(all[i]);
        if (line.starts_with('['))
            lists_packages = lowercase(trim(cut(line, "]").first)).ends_with("requires");
        if (!lists_packages || line.empty() || line.starts_with('#') || line.starts_with('['))
            continue;
        const auto package = from_conan_reference(line);
        if (!package)
            reject_line(i, "NAME/VERSION");
        manifest.packages.push_back(*package);
    }
    return manifest;
}

Manifest read_conan_recipe(const ManifestFile& file)
{
    static const Pattern requirement(R"(requires\s*[=(]([^\n]*))");
    Manifest manifest;
    for (const auto& match : requirement.find_all(file.text))
        for (const auto word : split(match[1], "\"'"))
            if (const auto package = from_conan_reference(word))
                manifest.packages.push_back(*package);
    return manifest;
}

Manifest read_conan_lock(const ManifestFile& file)
{
    Manifest manifest;
    // Conan 2 has lists. Conan 1 has a graph, whose nodes have a "ref", or before 1.28 a "pref".
    visit_members(parse_json_object(file.text), [&](const std::string& key, const Json& value, const Json& holder) {
        const bool is_the_project = holder.contains("path");
        const bool lists_packages = key == "ref" || key == "pref" ? !is_the_project : key.ends_with("requires");
        for (const auto& reference : lists_packages ? strings_of(value) : Strings{})
            if (const auto package = from_conan_reference(reference))
                manifest.packages.emplace_back(*package).is_direct = false;
    });
    return manifest;
}

} // namespace git_sandbox
