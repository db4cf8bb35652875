#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/documents.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

/// "Pod/Part (1.0)" as "Pod" and "1.0". The parts of a pod come and go with it.
std::pair<std::string, std::string> name_and_version(const Json& item)
{
    const auto text = item.is_object() && !item.empty() ? item.begin().key() : item.get<std::string>();
    const auto [name, version] = cut(text, " (");
    return {std::string(cut(name, "/").first), std::string(trim(version, ")"))};
}

} // namespace

Manifest read_podfile(const ManifestFile& file)
{
    return read_ruby_calls(file, "pod");
}

Manifest read_podfile_lock(const ManifestFile& file)
{
    const auto yaml = parse_yaml(file.text);
    Strings direct;
    for (const auto& item : member(yaml, "DEPENDENCIES"))
        direct.push_back(name_and_version(item).first);
    Manifest manifest;
    for (const auto& item : member(yaml, "PODS")) {
        const auto [name, version] = name_and_version(item);
        const auto& external = member(member(yaml, "EXTERNAL SOURCES"), name);
        auto& package = manifest.packages.emplace_back(Package{
            .name = name,
            .version = version,
            .is_direct = has(direct, name),
            .source = text_of(external, ":git") + text_of(external, ":podspec") + as_path(text_of(external, ":path"))});
        // That of a local pod changes with each edit of its podspec.
        if (const auto checksum = text_of(member(yaml, "SPEC CHECKSUMS"), name);
            external.is_null() && !checksum.empty())
            package.checksums = {"podspec:" + checksum};
    }
    for (const auto& repository : member(yaml, "SPEC REPOS").items())
        manifest.registries.push_back(repository.key());
    return manifest;
}

} // namespace git_sandbox
