#pragma once

#include "git_sandbox/audit/audit.hpp"
#include "git_sandbox/base/pattern.hpp"

namespace git_sandbox {

struct Package {
    std::string name;
    /// A version, or a range as it was written.
    std::string version;
    bool is_exact = true;
    bool is_direct = false;
    /// A git address, URL or path, where it comes from no registry.
    std::string source;
    /// Where a registry's package is fetched from.
    std::string url;
    Strings checksums;
    /// The package that is installed under this name, where that is another.
    std::string replaced_by;
    bool has_install_script = false;
    /// The file that lists it, where that is an included one.
    std::string listed_in;
    /// Where it is not the file's own, as for pip's packages in a conda environment.
    std::string ecosystem;

    bool operator==(const Package&) const = default;
};

struct Manifest {
    std::vector<Package> packages;
    /// Registries that the file names for all of its packages.
    Strings registries;
};

struct ManifestFile {
    std::string path;
    /// UTF-8, without a byte order mark.
    std::string text;
    const TreeReader& tree;
};

struct ManifestKind {
    enum class Role : unsigned char {
        manifest,
        lockfile,
        /// Code, which can depend on more than any reader can see.
        program,
    };
    Strings patterns;
    std::string ecosystem;
    Role role{};
    /// Throws an Error for a file that it cannot read.
    Manifest (*read)(const ManifestFile&) = nullptr;
    /// For a manifest, its lockfiles; for a lockfile, its manifests.
    Strings partners;
    /// Where most files of that name list no dependencies: what those that do have in them.
    std::optional<Pattern> marker;
};

inline constexpr std::size_t largest_manifest = std::size_t{64} << 20U;

/// Null for a file that lists no dependencies.
const ManifestKind* manifest_kind(std::string_view path);
/// Empty for a missing file.
Manifest read_manifest(const ManifestKind& kind, const std::string& path, const TreeReader& tree);

} // namespace git_sandbox
