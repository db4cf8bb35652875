#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/process.hpp"
#include "readers.hpp"

#include <map>

namespace git_sandbox {

Manifest read_gitmodules(const ManifestFile& file)
{
    // The format is git's own, so git reads it: from stdin, outside any repository, and following no include.
    const auto output =
        capture({.arguments = {"git", "config", "--no-includes", "--file", "-", "--list", "-z"}, .folder = "/"},
                {.input = file.text});
    if (output.status != 0)
        throw Error(std::string(trim(cut(output.errors, "fatal: ").second)));
    std::map<std::string_view, Package> by_section;
    for (const auto setting : split_nul(output.out)) {
        const auto [key, value] = cut(setting, "\n");
        auto& package = by_section[key.substr(0, key.rfind('.'))];
        if (key.ends_with(".path"))
            package.name = value;
        if (key.ends_with(".url"))
            package.source = value;
    }
    Manifest manifest;
    for (const auto& [section, package] : by_section)
        if (!package.source.empty())
            manifest.packages.push_back({.name = package.name,
                                         .version = package.source,
                                         .is_exact = false,
                                         .is_direct = true,
                                         .source = package.source});
    return manifest;
}

} // namespace git_sandbox
