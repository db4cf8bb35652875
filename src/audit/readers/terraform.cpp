#include "readers.hpp"

namespace git_sandbox {

Manifest read_terraform_lock(const ManifestFile& file)
{
    // Terraform writes this file itself, always in one layout.
    static const Pattern provider(R"re(^provider\s+"([^"/]+)/([^"]+)"\s*\{$)re");
    static const Pattern version(R"re(^version\s*=\s*"([^"]+)")re");
    static const Pattern hash(R"re("((?:h1|zh):[^"]+)")re");
    Manifest manifest;
    bool is_inside = false;
    const auto all = lines(file.text);
    for (std::size_t i = 0; i < all.size(); ++i) {
        const auto line = trim(all[i]);
        if (line.empty() || line.starts_with('#') || line.starts_with("//"))
            continue;
        if (!is_inside) {
            const auto parts = provider.find(line);
            if (parts.empty())
                reject_line(i, "the start of a provider");
            manifest.packages.push_back(
                {.name = std::string(parts[2]), .is_direct = true, .url = fmt::format("https://{}", parts[1])});
        }
        is_inside = line != "}";
        auto& package = manifest.packages.back();
        if (const auto parts = version.find(line); !parts.empty())
            package.version = parts[1];
        for (const auto& match : hash.find_all(line))
            package.checksums.emplace_back(match[1]);
    }
    // An h1 hash is of one platform's files, so a lockfile that is made again elsewhere has another.
    const auto is_for_one_platform = [](const std::string& checksum) { return checksum.starts_with("h1:"); };
    for (auto& package : manifest.packages)
        if (!std::ranges::all_of(package.checksums, is_for_one_platform))
            std::erase_if(package.checksums, is_for_one_platform);
    return manifest;
}

} // namespace git_sandbox
