#include "git_sandbox/base/pattern.hpp"
#include "readers.hpp"

#include <map>
#include <set>

namespace git_sandbox {

Manifest read_ruby_calls(const ManifestFile& file, const std::string& function)
{
    const Pattern gem(R"re((?m)^\s*(?:\w+\.add_\w*dependency|)re" + function +
                      R"re()[ \t(]+["']([\w.+-]+)(?:/[^"'\n]*)?["']((?:[ \t]*,[ \t]*["'][^"'\n]*["'])*)([^\n#]*))re");
    static const Pattern place(R"re(\b(?:git|github|path|source|podspec)(?::|\s*=>)\s*["']([^"']+))re");
    static const Pattern registry(R"re((?m)^\s*source[ \t(]+["']([^"']+))re");
    Manifest manifest;
    for (const auto& match : gem.find_all(file.text)) {
        const auto range = replace_all(replace_all(trim(match[2], ", \t"), "\"", ""), "'", "");
        const auto source = place.find(match[3]);
        manifest.packages.push_back({.name = std::string(match[1]),
                                     .version = range,
                                     .is_exact = range.find_first_of("0123456789") == 0,
                                     .is_direct = true,
                                     .source = source.empty() ? "" : std::string(source[1])});
    }
    for (const auto& match : registry.find_all(file.text))
        manifest.registries.emplace_back(match[1]);
    return manifest;
}

Manifest read_gemfile(const ManifestFile& file)
{
    return read_ruby_calls(file, "gem");
}

Manifest read_gemfile_lock(const ManifestFile& file)
{
    static const Pattern heading(R"(^[A-Z][A-Z ]*$)");
    static const Pattern spec(R"(^( +)([\w.-]+)(?: \(([^)]*)\))?!?(?: (sha\d+)=(\w+))?\s*$)");
    Manifest manifest;
    std::set<std::string_view> direct;
    std::map<std::string, Strings> checksums;
    std::string_view section;
    std::string remote;
    const auto all = lines(file.text);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto line = all[i];
        if (trim(line).empty())
            continue;
        if (!line.starts_with(' ')) {
            section = trim(line);
            if (!heading.found_in(section))
                reject_line(i, "a section of a Gemfile.lock");
        } else if (line.starts_with("  remote: ")) {
            remote = trim(cut(line, ": ").second);
            if (section == "PATH")
                remote = as_path(remote);
            if (section == "GEM")
                manifest.registries.push_back(remote);
        } else if (const auto parts = spec.find(line); !parts.empty()) {
            // A platform follows the version, as in 1.16.0-x86_64-linux.
            const std::string version(cut(parts[3], "-").first);
            if (section == "DEPENDENCIES")
                direct.insert(parts[2]);
            else if (section == "CHECKSUMS" && !parts[5].empty())
                checksums[std::string(parts[2]) + " " + version].push_back(
                    std::string(parts[4]).append(":").append(parts[5]));
            else if (parts[1].size() == 4)
                manifest.packages.push_back({.name = std::string(parts[2]),
                                             .version = version,
                                             .source = section == "GEM" ? ""
                                                       : remote == "."  ? "workspace"
                                                                        : remote});
        }
    }
    for (auto& package : manifest.packages) {
        package.is_direct = direct.contains(package.name);
        package.checksums = checksums[package.name + " " + package.version];
    }
    return manifest;
}

} // namespace git_sandbox
