#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/toml.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

Package artifact(std::string_view group, std::string_view name, std::string_view version)
{
    // No version means that a parent or a platform sets it, which is not the same as any version.
    const bool is_exact = !version.empty() && version.find_first_of("[(+$") == std::string_view::npos &&
                          !lowercase(version).starts_with("latest") && version != "RELEASE";
    return {.name = fmt::format("{}:{}", group, name),
            .version = version.empty() ? "managed" : std::string(version),
            .is_exact = is_exact,
            .is_direct = true};
}

std::string expand_properties(std::string text, const pugi::xml_node& project)
{
    static const Pattern reference(R"(\$\{([^}]+)\})");
    for (int round = 0; round < 8 && text.size() < 1000; ++round) {
        const auto found = reference.find(text);
        if (found.empty())
            break;
        const std::string name(found[1]);
        auto value = project.child("properties").child(name.c_str());
        if (const std::string own(cut(name, "project.").second); value.empty())
            value = project.child(own.c_str()).empty() ? project.child("parent").child(own.c_str())
                                                       : project.child(own.c_str());
        if (value.empty())
            break;
        text = replace_all(text, found[0], value.child_value());
    }
    return text;
}

} // namespace

Manifest read_pom(const ManifestFile& file)
{
    const auto document = parse_xml(file.text);
    const auto project = document.child("project");
    if (!project)
        throw Error("it has no <project>");
    Manifest manifest;
    for (const std::string_view name : {"parent", "dependency", "plugin", "extension"}) {
        for (const auto& node : elements_named(project, name)) {
            const auto field = [&](const char* child) { return expand_properties(node.child_value(child), project); };
            if (field("artifactId").empty())
                continue;
            manifest.packages
                .emplace_back(artifact(field("groupId").empty() ? "org.apache.maven.plugins" : field("groupId"),
                                       field("artifactId"), field("version")))
                .source = field("systemPath");
        }
    }
    for (const auto* name : {"repository", "pluginRepository"})
        for (const auto& node : elements_named(project, name))
            manifest.registries.emplace_back(node.child_value("url"));
    return manifest;
}

Manifest read_gradle_script(const ManifestFile& file)
{
    static const Pattern compact(
        R"re((?m)^\s*(?:\w+\s*\{\s*)?\w+[ \t(]+(?:\w+\()?["']([\w.-]+):([\w.-]+)(?::([^"':@]+))?[^"'\n]*["'])re");
    static const Pattern named(
        R"re(group\s*[:=]\s*["']([\w.-]+)["']\s*,\s*name\s*[:=]\s*["']([\w.-]+)["'](?:\s*,\s*version\s*[:=]\s*["']([^"']+))?)re");
    static const Pattern registry(R"re(\b(?:url|uri|maven)[\s=(]+["'](\w+://[^"']+))re");
    Manifest manifest;
    for (const auto* pattern : {&compact, &named})
        for (const auto& match : pattern->find_all(file.text))
            manifest.packages.push_back(artifact(match[1], match[2], match[3]));
    for (const auto& match : registry.find_all(file.text))
        manifest.registries.emplace_back(match[1]);
    return manifest;
}

Manifest read_gradle_lock(const ManifestFile& file)
{
    Manifest manifest;
    const auto all = lines(file.text);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto entry = trim(cut(all[i], "=").first);
        if (entry.empty() || entry.starts_with('#') || entry == "empty")
            continue;
        const auto parts = split(entry, ":");
        if (parts.size() != 3)
            reject_line(i, "GROUP:NAME:VERSION");
        manifest.packages.emplace_back(artifact(parts[0], parts[1], parts[2])).is_direct = false;
    }
    return manifest;
}

Manifest read_gradle_catalog(const ManifestFile& file)
{
    const auto toml = parse_toml(file.text);
    const auto version_of = [&](const Json& entry) {
        const auto& own = member(entry, "version");
        const auto& version = own.contains("ref") ? member(member(toml, "versions"), text_of(own, "ref")) : own;
        const auto words = strings_of(version);
        return words.empty() ? "" : words.front();
    };
    Manifest manifest;
    for (const auto& entry : member(toml, "libraries")) {
        const auto module = entry.is_string()
                                ? entry.get<std::string>()
                                : entry.value("module", text_of(entry, "group") + ":" + text_of(entry, "name"));
        const auto [name, version] = cut(cut(module, ":").second, ":");
        manifest.packages.push_back(
            artifact(cut(module, ":").first, name, version.empty() ? version_of(entry) : std::string(version)));
    }
    for (const auto& entry : member(toml, "plugins")) {
        const auto text = entry.is_string() ? entry.get<std::string>() : text_of(entry, "id") + ":" + version_of(entry);
        const auto [id, version] = cut(text, ":");
        manifest.packages.push_back(artifact(id, std::string(id) + ".gradle.plugin", version));
    }
    return manifest;
}

} // namespace git_sandbox
