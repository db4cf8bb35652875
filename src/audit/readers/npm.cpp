#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

bool is_exact(std::string_view version)
{
    static const Pattern exact(R"(^\d+\.\d+\.\d+(?:[-+][\w.+-]+)?$)");
    return exact.found_in(version);
}

void add_overrides(const Json& overrides, Manifest& manifest, const std::string& parent = {})
{
    static const Pattern last_name(R"(((?:@[\w.-]+/)?[\w.-]+)(?:@[^/>]*)?$)");
    for (const auto& [selector, value] : overrides.items()) {
        const auto named = last_name.find(selector);
        const auto name = selector == "." || named.empty() ? parent : std::string(named[1]);
        if (value.is_object())
            add_overrides(value, manifest, name);
        else if (value.is_string() && !value.get<std::string>().starts_with('$'))
            manifest.packages.emplace_back(from_npm_specifier(name, value.get<std::string>())).is_direct = true;
    }
}

void add_direct(const Json& dependencies, Manifest& manifest)
{
    if (!dependencies.is_null() && !dependencies.is_object() && !dependencies.empty())
        throw Error("its dependencies are not an object");
    for (const auto& [name, specifier] : dependencies.items())
        manifest.packages.emplace_back(from_npm_specifier(name, specifier.get<std::string>())).is_direct = true;
}

/// A registry's tarball lies at NAME/-/FILE, or, on GitHub's registry, below /download/.
void set_location(Package& package, const std::string& resolved)
{
    const bool is_registry =
        resolved.starts_with("http") && (contains(resolved, "/-/") || contains(resolved, "/download/"));
    if (!resolved.empty())
        (is_registry ? package.url : package.source) = resolved;
}

void set_integrity(Package& package, std::string_view integrity)
{
    for (const auto checksum : split(integrity, " "))
        package.checksums.emplace_back(checksum);
}

void add_lock_entry(Package package, const Json& entry, Manifest& manifest)
{
    set_location(package, text_of(entry, "resolved"));
    set_integrity(package, text_of(entry, "integrity"));
    package.has_install_script = member(entry, "hasInstallScript") == true;
    manifest.packages.push_back(std::move(package));
}

void add_nested_v1(const Json& dependencies, Manifest& manifest)
{
    for (const auto& [name, entry] : dependencies.items()) {
        add_lock_entry(from_npm_specifier(name, text_of(entry, "version")), entry, manifest);
        add_nested_v1(member(entry, "dependencies"), manifest);
    }
}

Manifest read_yarn_classic(std::string_view text)
{
    Manifest manifest;
    const auto all = lines(text);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto line = trim(all[i]);
        if (line.empty() || line.starts_with('#'))
            continue;
        if (all[i].front() != ' ' && all[i].front() != '\t') {
            if (!line.ends_with(':'))
                reject_line(i, "an entry of a yarn lockfile");
            const auto [name, specifier] = split_descriptor(trim(cut(line, ",").first, "\": "));
            manifest.packages.push_back(from_npm_specifier(name, specifier));
            continue;
        }
        if (manifest.packages.empty())
            reject_line(i, "inside an entry");
        // Deeper lines are the entry's own dependencies, which may be named "version" too.
        if (all[i].starts_with("    "))
            continue;
        auto& package = manifest.packages.back();
        const auto key = trim(cut(line, " ").first, "\":");
        const std::string value(trim(cut(line, " ").second, "\" "));
        if (key == "version")
            package.version = value;
        else if (key == "resolved")
            set_location(package, value);
        else if (key == "integrity")
            set_integrity(package, value);
        package.is_exact = is_exact(package.version);
    }
    return manifest;
}

} // namespace

std::pair<std::string, std::string> split_descriptor(std::string_view descriptor)
{
    const auto at = std::min(descriptor.find('@', 1), descriptor.size());
    return {std::string(descriptor.substr(0, at)), std::string(descriptor.substr(std::min(at + 1, descriptor.size())))};
}

Package from_npm_specifier(const std::string& name, std::string_view specifier)
{
    Package package{.name = name, .version = std::string(trim(specifier))};
    if (package.version.starts_with("npm:")) {
        const auto [target, range] = split_descriptor(package.version.substr(4));
        const bool is_range_alone = range.empty() && target.find_first_of("0123456789^~<>=*") == 0;
        package.replaced_by = is_range_alone || target == name ? "" : target;
        package.version = is_range_alone ? target : range;
    } else if (package.version.starts_with("workspace:") || package.version.starts_with("catalog:")) {
        package.source = "workspace";
    } else if (package.version.find_first_of(":/") != std::string::npos || package.version.starts_with('.') ||
               package.version.ends_with(".tgz")) {
        package.source = package.version;
    }
    package.is_exact = is_exact(package.version);
    return package;
}

Manifest read_package_json(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    Manifest manifest;
    for (const auto* section : {"dependencies", "devDependencies", "optionalDependencies", "peerDependencies"})
        add_direct(member(json, section), manifest);
    for (const auto* overrides :
         {&member(json, "overrides"), &member(json, "resolutions"), &member(member(json, "pnpm"), "overrides")})
        add_overrides(*overrides, manifest);
    return manifest;
}

Manifest read_pnpm_workspace(const ManifestFile& file)
{
    const auto yaml = parse_yaml(file.text);
    Manifest manifest;
    add_direct(member(yaml, "catalog"), manifest);
    for (const auto& catalog : member(yaml, "catalogs"))
        add_direct(catalog, manifest);
    add_overrides(member(yaml, "overrides"), manifest);
    return manifest;
}

Manifest read_package_lock(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    Manifest manifest;
    if (!json.contains("packages"))
        add_nested_v1(member(json, "dependencies"), manifest);
    for (const auto& [path, entry] : member(json, "packages").items()) {
        const auto at = path.rfind("node_modules/");
        const bool is_workspace = member(entry, "link") == true && !text_of(entry, "resolved").starts_with("..");
        if (at == std::string::npos || is_workspace)
            continue;
        Package package{.name = path.substr(at + std::string_view("node_modules/").size()),
                        .version = text_of(entry, "version"),
                        .replaced_by = text_of(entry, "name")};
        if (package.replaced_by == package.name)
            package.replaced_by.clear();
        add_lock_entry(std::move(package), entry, manifest);
    }
    return manifest;
}

Manifest read_yarn_lock(const ManifestFile& file)
{
    if (!contains(file.text, "__metadata:"))
        return read_yarn_classic(file.text);
    Manifest manifest;
    const auto yaml = parse_yaml(file.text);
    for (const auto& [descriptors, entry] : yaml.items()) {
        const auto [target, reference] = split_descriptor(text_of(entry, "resolution"));
        if (target.empty() || reference.starts_with("workspace:") ||
            (reference.starts_with("patch:") && contains(reference, "builtin<")))
            continue;
        Package package{.name = split_descriptor(descriptors).first, .version = text_of(entry, "version")};
        if (target != package.name)
            package.replaced_by = target;
        if (!reference.starts_with("npm:"))
            package.source = reference;
        package.url = from_percent_encoding(cut(reference, "__archiveUrl=").second);
        // The checksum is of yarn's own archive, whose format the number before the slash names.
        if (entry.contains("checksum"))
            package.checksums = {"yarn" + replace_all(text_of(entry, "checksum"), "/", "-")};
        manifest.packages.push_back(std::move(package));
    }
    return manifest;
}

Manifest read_pnpm_lock(const ManifestFile& file)
{
    // Version 5 writes /name/1.0.0_peer, 6 writes /name@1.0.0(peer), and 9 drops the slash.
    static const Pattern key_of_version_5(R"(^/((?:@[^/]+/)?[^/@]+)/(\d[^_/]*))");
    const auto yaml = parse_yaml(file.text);
    Manifest manifest;
    for (const auto& [key, entry] : member(yaml, "packages").items()) {
        auto [name, reference] = split_descriptor(cut(trim(key, "/"), "(").first);
        if (const auto old = key_of_version_5.find(key); !old.empty())
            std::tie(name, reference) = std::pair(old[1], old[2]);
        auto package = from_npm_specifier(entry.contains("name") ? text_of(entry, "name") : name, reference);
        if (entry.contains("version"))
            package.version = text_of(entry, "version");
        package.is_exact = is_exact(package.version);
        const auto& resolution = member(entry, "resolution");
        for (const auto* place : {"tarball", "repo", "directory"})
            set_location(package, text_of(resolution, place));
        set_integrity(package, text_of(resolution, "integrity"));
        package.has_install_script = text_of(entry, "requiresBuild") == "true";
        manifest.packages.push_back(std::move(package));
    }
    return manifest;
}

Manifest read_bun_lock(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    Manifest manifest;
    for (const auto& [key, entry] : member(json, "packages").items()) {
        const auto [name, reference] = split_descriptor(entry.at(0).get<std::string>());
        auto package = from_npm_specifier(name, reference);
        if (package.source == "workspace" || reference == "root:")
            continue;
        if (key != name && !key.ends_with("/" + name))
            package.replaced_by = std::exchange(package.name, key);
        if (package.source.empty() && entry.size() >= 4) {
            set_location(package, entry[1]);
            set_integrity(package, entry[3].get<std::string>());
        }
        manifest.packages.push_back(std::move(package));
    }
    return manifest;
}

} // namespace git_sandbox
