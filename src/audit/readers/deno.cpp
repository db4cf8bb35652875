#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/url.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

/// "name@1.0", after "npm:" or "jsr:".
Package from_descriptor(std::string_view registry, std::string_view descriptor)
{
    const auto [name, rest] = split_descriptor(trim(descriptor, "/"));
    // A path inside the package can follow the version, and so can its peers.
    auto package = from_npm_specifier(name, cut(cut(rest, "/").first, "_").first);
    package.ecosystem = registry == "jsr" ? "JSR" : "";
    return package;
}

/// The files of one module share the start of their URLs, up to its version.
Package from_url(const std::string& url)
{
    static const Pattern versioned(R"(^(\w+://[^/]+/.*?[^/])@([^/?]+))");
    const auto parts = versioned.find(url);
    const auto place = without_credentials(parts.empty() ? url : parts[1]);
    return {.name = place, .version = parts.empty() ? "" : std::string(parts[2]), .source = place, .ecosystem = "Deno"};
}

} // namespace

Manifest read_deno_json(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    Strings targets;
    for (const auto& target : member(json, "imports"))
        targets.push_back(target);
    for (const auto& scope : member(json, "scopes"))
        for (const auto& target : scope)
            targets.push_back(target);
    Manifest manifest;
    for (const auto& target : targets) {
        if (const auto [scheme, rest] = cut(target, ":"); scheme == "npm" || scheme == "jsr")
            manifest.packages.emplace_back(from_descriptor(scheme, rest)).is_direct = true;
        else if (contains(target, "://"))
            manifest.packages.emplace_back(from_url(target)).is_direct = true;
    }
    return manifest;
}

Manifest read_deno_lock(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    // Version 1 has URLs alone, 2 has npm.packages, 3 has packages.npm, and later ones have npm at the top.
    const auto& top = json.contains("packages") ? json["packages"] : json;
    Manifest manifest;
    for (const auto* registry : {"npm", "jsr"}) {
        const auto& section = member(top, registry);
        for (const auto& [descriptor, entry] :
             (text_of(json, "version") == "2" ? member(section, "packages") : section).items()) {
            auto& package = manifest.packages.emplace_back(from_descriptor(registry, descriptor));
            package.url = text_of(entry, "tarball");
            package.has_install_script = member(entry, "scripts") == true;
            if (const auto integrity = text_of(entry, "integrity"); !integrity.empty())
                package.checksums = {package.ecosystem.empty() ? integrity : "sha256:" + integrity};
        }
    }
    std::map<std::string, Package> modules;
    for (const auto& [url, hash] : (json.contains("version") ? member(json, "remote") : json).items()) {
        const auto package = from_url(url);
        modules.emplace(package.name + "@" + package.version, package)
            .first->second.checksums.push_back(fmt::format("{}:{}", short_hash(url), hash.get<std::string>()));
    }
    for (const auto& module : modules)
        manifest.packages.push_back(module.second);
    return manifest;
}

} // namespace git_sandbox
