#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/url.hpp"
#include "readers.hpp"

namespace git_sandbox {

namespace {

/// A channel's name stands for a host, since anyone can have one at anaconda.org.
std::string as_registry(std::string_view channel)
{
    return fmt::format("{}{}", contains(channel, "://") ? "" : "conda://", channel);
}

void add_match_spec(const std::string& spec, Manifest& manifest)
{
    static const Pattern shape(R"(^(?:(\S+)::)?([\w.-]+)\s*((?:[<>=!~\[\s].*)?)$)");
    static const Pattern version_and_build(R"(^(={0,2})\s*(\d[\w.+!]*)(?:[= ](\S+))?$)");
    const auto parts = shape.find(spec);
    if (parts.empty() && !contains(spec, "/"))
        throw Error(fmt::format("`{}` is not a conda package", spec));
    if (parts.empty()) {
        manifest.packages.push_back({.name = without_credentials(spec), .is_direct = true, .source = spec});
        return;
    }
    if (!parts[1].empty())
        manifest.registries.push_back(as_registry(parts[1]));
    const auto plain = version_and_build.find(parts[3]);
    manifest.packages.push_back({.name = lowercase(parts[2]),
                                 .version = std::string(plain.empty() ? parts[3] : plain[2]),
                                 .is_exact = !plain.empty() && (plain[1] == "==" || !plain[3].empty()),
                                 .is_direct = true});
}

} // namespace

Manifest read_conda_environment(const ManifestFile& file)
{
    const auto yaml = parse_yaml(file.text);
    Manifest manifest;
    for (const auto& channel : strings_of(member(yaml, "channels")))
        manifest.registries.push_back(as_registry(channel));
    for (const auto& item : member(yaml, "dependencies")) {
        if (item.is_string())
            add_match_spec(item, manifest);
        auto pip =
            read_requirement_lines(file, replace_all(join(strings_of(member(item, "pip")), "\n"), "-r file:", "-r "));
        for (auto& package : pip.packages)
            manifest.packages.emplace_back(std::move(package)).ecosystem = "PyPI";
        append(manifest.registries, pip.registries);
    }
    return manifest;
}

} // namespace git_sandbox
