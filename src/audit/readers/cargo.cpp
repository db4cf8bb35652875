#include "git_sandbox/base/toml.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

void add_dependencies(const Json& table, Manifest& manifest)
{
    for (const auto& [name, value] : table.items()) {
        const auto range = value.is_string() ? value.get<std::string>() : text_of(value, "version");
        Package package{.name = name,
                        .version = std::string(trim(range, "= ")),
                        .is_exact = range.starts_with('='),
                        .is_direct = true,
                        .source = text_of(value, "git") + text_of(value, "path")};
        if (member(value, "workspace") == true)
            package.source = "workspace";
        if (text_of(value, "package") != name)
            package.replaced_by = text_of(value, "package");
        if (value.contains("registry"))
            manifest.registries.push_back("cargo://" + text_of(value, "registry"));
        manifest.packages.push_back(std::move(package));
    }
}

void add_sections(const Json& owner, Manifest& manifest)
{
    for (const auto* section : {"dependencies", "dev-dependencies", "build-dependencies", "dev_dependencies",
                                "build_dependencies", "replace"})
        add_dependencies(member(owner, section), manifest);
}

} // namespace

Manifest read_cargo_toml(const ManifestFile& file)
{
    const auto toml = parse_toml(file.text);
    Manifest manifest;
    add_sections(toml, manifest);
    add_sections(member(toml, "workspace"), manifest);
    for (const auto& target : member(toml, "target"))
        add_sections(target, manifest);
    for (const auto& patches : member(toml, "patch"))
        add_dependencies(patches, manifest);
    return manifest;
}

Manifest read_cargo_lock(const ManifestFile& file)
{
    const auto toml = parse_toml(file.text);
    Manifest manifest;
    for (const auto& entry : member(toml, "package")) {
        const auto source = text_of(entry, "source");
        // A package with no source is the workspace's own.
        if (source.empty())
            continue;
        auto& package = manifest.packages.emplace_back(
            Package{.name = text_of(entry, "name"), .version = text_of(entry, "version")});
        if (source.starts_with("git+"))
            package.source = source;
        else if (!source.ends_with("//github.com/rust-lang/crates.io-index"))
            manifest.registries.push_back(source);
        if (entry.contains("checksum"))
            package.checksums = {"sha256:" + text_of(entry, "checksum")};
    }
    return manifest;
}

} // namespace git_sandbox
