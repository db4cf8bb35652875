#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "readers.hpp"

namespace git_sandbox {

Manifest read_composer_json(const ManifestFile& file)
{
    static const Pattern exact(R"(^v?\d+\.\d+\.\d+$)");
    const auto json = parse_json_object(file.text);
    Manifest manifest;
    for (const auto* section : {"require", "require-dev"})
        for (const auto& [name, range] : member(json, section).items())
            // A name with no vendor is PHP itself, or an extension.
            if (contains(name, "/"))
                manifest.packages.push_back({.name = lowercase(name),
                                             .version = range,
                                             .is_exact = exact.found_in(range.get<std::string>()),
                                             .is_direct = true});
    for (const auto& repository : member(json, "repositories")) {
        const auto url = text_of(repository, "url");
        if (text_of(repository, "type") == "composer")
            manifest.registries.push_back(url);
        else if (!url.empty())
            manifest.packages.push_back({.name = "repository", .is_exact = false, .is_direct = true, .source = url});
    }
    return manifest;
}

Manifest read_composer_lock(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    Manifest manifest;
    for (const auto* section : {"packages", "packages-dev"}) {
        for (const auto& entry : member(json, section)) {
            const auto& dist = member(entry, "dist");
            auto& package = manifest.packages.emplace_back(
                Package{.name = lowercase(text_of(entry, "name")),
                        .version = text_of(entry, "version"),
                        .has_install_script = text_of(entry, "type") == "composer-plugin"});
            if (text_of(dist, "type") == "path")
                package.source = text_of(dist, "url");
            else if (dist.is_null())
                package.source = text_of(member(entry, "source"), "url");
            else
                package.url = text_of(dist, "url");
            // A branch is expected to move.
            if (!contains(package.version, "dev") && dist.contains("reference"))
                package.checksums = {"commit:" + text_of(dist, "reference")};
        }
    }
    return manifest;
}

} // namespace git_sandbox
