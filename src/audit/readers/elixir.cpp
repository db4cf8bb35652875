#include "readers.hpp"

namespace git_sandbox {

Manifest read_mix_exs(const ManifestFile& file)
{
    // A tuple with a version, or with options that say where it comes from. Other tuples are no dependencies.
    static const Pattern tuple(R"re(#[^\n]*|\{\s*:(\w+)\s*,\s*(?:"([~>=<\s]*\d[^"]*)")?([^{}]*)\})re");
    static const Pattern place(R"re(\b(git|github|path):\s*"([^"]+)")re");
    static const Pattern other_name(R"re(\bhex:\s*[:"](\w+))re");
    static const Pattern exact(R"(^(?:==\s*)?(\d\S*)$)");
    Manifest manifest;
    for (const auto& match : tuple.find_all(file.text)) {
        const auto source = place.find(match[3]);
        if (match[2].empty() && source.empty())
            continue;
        const auto version = exact.find(match[2]);
        auto& package =
            manifest.packages.emplace_back(Package{.name = std::string(match[1]),
                                                   .version = std::string(version.empty() ? match[2] : version[1]),
                                                   .is_exact = !version.empty(),
                                                   .is_direct = true});
        if (!source.empty())
            package.source = source[1] == "path" ? as_path(source[2]) : std::string(source[2]);
        if (const auto other = other_name.find(match[3]); !other.empty() && other[1] != package.name)
            package.replaced_by = other[1];
    }
    return manifest;
}

Manifest read_mix_lock(const ManifestFile& file)
{
    static const Pattern hex(
        R"re(^"([^"]+)"(?::| =>) \{:hex, :"?([\w.-]+)"?, "([^"]+)"(?:, "(\w+)")?(?:.*\], "([^"]+)"(?:, "(\w+)")?\})?)re");
    static const Pattern git(R"re(^"([^"]+)"(?::| =>) \{:git, "([^"]+)", "(\w+)")re");
    Manifest manifest;
    const auto all = lines(file.text);
    for (std::size_t i = 0; i < all.size(); ++i) {
        // Mix writes an entry a line, and older versions put the first right after the brace.
        const auto line = trim(all[i].substr(std::min(all[i].find_first_not_of("%{} \t"), all[i].size())));
        if (const auto parts = hex.find(line); !parts.empty()) {
            auto& package = manifest.packages.emplace_back(
                Package{.name = std::string(parts[1]),
                        .version = std::string(parts[3]),
                        .replaced_by = std::string(parts[2] == parts[1] ? "" : parts[2])});
            for (const auto& [kind, checksum] : {std::pair("inner", parts[4]), std::pair("outer", parts[6])})
                if (!checksum.empty())
                    package.checksums.push_back(fmt::format("{}:{}", kind, checksum));
            if (!parts[5].empty() && parts[5] != "hexpm")
                manifest.registries.push_back("hex://" + replace_all(parts[5], ":", "."));
        } else if (const auto cloned = git.find(line); !cloned.empty()) {
            manifest.packages.push_back(
                {.name = std::string(cloned[1]), .version = std::string(cloned[3]), .source = std::string(cloned[2])});
        } else if (!line.empty() && !line.starts_with('#')) {
            reject_line(i, "an entry of a mix.lock");
        }
    }
    return manifest;
}

} // namespace git_sandbox
