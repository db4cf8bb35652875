#include "git_sandbox/base/documents.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

/// Swift's packages are repositories, which OSV names as "github.com/owner/name".
Package from_location(std::string_view location)
{
    static const Pattern repository(R"(^(?:[\w+]+://(?:[^/@]*@)?|[^/@]+@)([^/:]+)(?::\d+)?[/:]/?(.*?)(?:\.git)?/*$)");
    const auto parts = repository.find(location);
    if (parts.empty())
        return {.name = std::string(location), .source = as_path(location)};
    const auto name = fmt::format("{}/{}", lowercase(parts[1]), parts[2]);
    return {.name = name, .url = "https://" + name};
}

} // namespace

Manifest read_package_swift(const ManifestFile& file)
{
    static const Pattern call(
        R"re((?s)/\*.*?\*/|(?m:^\s*//[^\n]*)|\.package\s*\(\s*(?:name:\s*"[^"]*"\s*,\s*)?(?:url|path):\s*"([^"]+)"\s*,?\s*(?:\.?(\w+)[\s:(]+(?:from:\s*)?)?(?:"([^"]*)"(?:\s*(\.\.[.<])\s*"([^"]*)")?)?)re");
    Manifest manifest;
    for (const auto& match : call.find_all(file.text)) {
        if (match[1].empty())
            continue;
        auto& package = manifest.packages.emplace_back(from_location(match[1]));
        const auto* sign = match[2] == "upToNextMinor"                         ? "~"
                           : match[2] == "from" || match[2] == "upToNextMajor" ? "^"
                                                                               : "";
        package.version = match[4].empty()
                              ? fmt::format("{}{}", sign, match[3])
                              : fmt::format(">={} {}{}", match[3], match[4] == "..<" ? "<" : "<=", match[5]);
        package.is_exact = match[2] == "exact";
        package.is_direct = true;
    }
    return manifest;
}

Manifest read_package_resolved(const ManifestFile& file)
{
    const auto json = parse_json_object(file.text);
    Manifest manifest;
    // Version 1 has them inside "object", and other keys.
    for (const auto& pin : member(json.contains("object") ? json["object"] : json, "pins")) {
        const auto& state = member(pin, "state");
        const auto location = text_of(pin, "location") + text_of(pin, "repositoryURL");
        auto& package = manifest.packages.emplace_back(location.empty() ? Package{.name = text_of(pin, "identity")}
                                                                        : from_location(location));
        package.is_exact = !text_of(state, "version").empty();
        package.version = text_of(state, package.is_exact ? "version" : "revision");
        if (state.contains("revision"))
            package.checksums = {"commit:" + text_of(state, "revision")};
    }
    return manifest;
}

} // namespace git_sandbox
