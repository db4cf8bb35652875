#include "git_sandbox/base/documents.hpp"
#include "readers.hpp"

namespace git_sandbox {

Manifest read_pubspec(const ManifestFile& file)
{
    static const Pattern exact(R"(^\d\S*$)");
    const auto yaml = parse_yaml(file.text);
    // Each of these is a URL, or a mapping that has one.
    const auto url_in = [](const Json& entry, const char* key) {
        return text_of(entry, key) + text_of(member(entry, key), "url");
    };
    Manifest manifest;
    for (const auto* section : {"dependencies", "dev_dependencies", "dependency_overrides"}) {
        for (const auto& [name, entry] : member(yaml, section).items()) {
            if (entry.contains("sdk"))
                continue;
            const auto range = entry.is_string() ? entry.get<std::string>() : text_of(entry, "version");
            manifest.packages.push_back({.name = name,
                                         .version = range == "any" ? "*" : range + text_of(member(entry, "git"), "ref"),
                                         .is_exact = exact.found_in(range),
                                         .is_direct = true,
                                         .source = url_in(entry, "git") + as_path(text_of(entry, "path"))});
            manifest.registries.push_back(url_in(entry, "hosted"));
        }
    }
    return manifest;
}

Manifest read_pubspec_lock(const ManifestFile& file)
{
    const auto yaml = parse_yaml(file.text);
    Manifest manifest;
    for (const auto& [name, entry] : member(yaml, "packages").items()) {
        const auto source = text_of(entry, "source");
        const auto& description = member(entry, "description");
        if (source == "sdk")
            continue;
        auto& package =
            manifest.packages.emplace_back(Package{.name = name,
                                                   .version = text_of(entry, "version"),
                                                   .is_direct = text_of(entry, "dependency").starts_with("direct")});
        if (source == "git")
            package.source = text_of(description, "url") + "#" + text_of(description, "resolved-ref");
        else if (source == "path")
            package.source = as_path(text_of(description, "path"));
        else
            package.url = text_of(description, "url");
        if (const auto hosted = text_of(description, "name"); hosted != name)
            package.replaced_by = hosted;
        if (description.contains("sha256"))
            package.checksums = {"sha256:" + text_of(description, "sha256")};
    }
    return manifest;
}

} // namespace git_sandbox
