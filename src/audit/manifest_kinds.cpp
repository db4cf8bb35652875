#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/units.hpp"
#include "readers/readers.hpp"

#include <nlohmann/json.hpp>

namespace git_sandbox {

namespace {

using Role = ManifestKind::Role;

const std::vector<ManifestKind>& kinds()
{
    static const std::vector<ManifestKind> all{
        {{"package.json"},
         "npm",
         Role::manifest,
         read_package_json,
         {"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "deno.lock"}},
        {{"package-lock.json", "npm-shrinkwrap.json"}, "npm", Role::lockfile, read_package_lock, {"package.json"}},
        {{"yarn.lock"}, "npm", Role::lockfile, read_yarn_lock, {"package.json"}},
        {{"pnpm-lock.yaml"}, "npm", Role::lockfile, read_pnpm_lock, {"package.json"}},
        {{"pnpm-workspace.yaml"}, "npm", Role::manifest, read_pnpm_workspace, {"pnpm-lock.yaml"}},
        {{"bun.lock"}, "npm", Role::lockfile, read_bun_lock, {"package.json"}},
        {{"bun.lockb"}, "npm", Role::program},
        {{"deno.json", "deno.jsonc"}, "npm", Role::manifest, read_deno_json, {"deno.lock"}},
        {{"deno.lock"}, "npm", Role::lockfile, read_deno_lock, {"deno.json", "deno.jsonc", "package.json"}},
        {{"*requirements*.txt", "*requirements*.in", "requirements/*.txt", "requirements/*.in", "constraints*.txt"},
         "PyPI",
         Role::manifest,
         read_requirements},
        {{"pyproject.toml"}, "PyPI", Role::manifest, read_pyproject, {"poetry.lock", "uv.lock", "pdm.lock"}},
        {{"Pipfile"}, "PyPI", Role::manifest, read_pipfile, {"Pipfile.lock"}},
        {{"poetry.lock", "uv.lock", "pdm.lock"}, "PyPI", Role::lockfile, read_python_lock, {"pyproject.toml"}},
        {{"Pipfile.lock"}, "PyPI", Role::lockfile, read_pipfile_lock, {"Pipfile"}},
        {{"pylock.toml", "pylock.*.toml"}, "PyPI", Role::lockfile, read_pylock, {"pyproject.toml"}},
        {{"setup.cfg"}, "PyPI", Role::manifest, read_setup_cfg, {}, Pattern("(?i)[_-]require|dependency[_-]links")},
        {{"setup.py"}, "PyPI", Role::program, read_setup_py},
        {{"Cargo.toml"}, "crates.io", Role::manifest, read_cargo_toml, {"Cargo.lock"}},
        {{"Cargo.lock"}, "crates.io", Role::lockfile, read_cargo_lock, {"Cargo.toml"}},
        {{"go.mod"}, "Go", Role::manifest, read_go_mod, {"go.sum"}},
        {{"go.sum"}, "Go", Role::lockfile, read_go_sum, {"go.mod"}},
        {{"Gemfile", "gems.rb", "*.gemspec"}, "RubyGems", Role::program, read_gemfile, {"Gemfile.lock", "gems.locked"}},
        {{"Gemfile.lock", "gems.locked"}, "RubyGems", Role::lockfile, read_gemfile_lock},
        {{"composer.json"}, "Packagist", Role::manifest, read_composer_json, {"composer.lock"}},
        {{"composer.lock"}, "Packagist", Role::lockfile, read_composer_lock, {"composer.json"}},
        {{"pom.xml"}, "Maven", Role::manifest, read_pom},
        {{"*.gradle", "*.gradle.kts"}, "Maven", Role::program, read_gradle_script, {"gradle.lockfile"}},
        {{"*gradle.lockfile"}, "Maven", Role::lockfile, read_gradle_lock, {"build.gradle", "build.gradle.kts"}},
        {{"*.versions.toml"}, "Maven", Role::manifest, read_gradle_catalog},
        {{"*.csproj", "*.fsproj", "*.vbproj", "Directory.*.props", "packages.config", "nuget.config"},
         "NuGet",
         Role::manifest,
         read_nuget_project,
         {"packages.lock.json"}},
        {{"packages.lock.json"}, "NuGet", Role::lockfile, read_nuget_lock},
        {{"vcpkg.json", "vcpkg-configuration.json"}, "vcpkg", Role::manifest, read_vcpkg},
        {{"conanfile.txt"}, "ConanCenter", Role::manifest, read_conanfile, {"conan.lock"}},
        {{"conanfile.py"}, "ConanCenter", Role::program, read_conan_recipe, {"conan.lock"}},
        {{"conan.lock"}, "ConanCenter", Role::lockfile, read_conan_lock, {"conanfile.txt", "conanfile.py"}},
        {{"*.py"},
         "PyPI",
         Role::manifest,
         read_script_metadata,
         {},
         Pattern(R"((?m)(?:^|\r)# /// script[ \t]*(?:\r|$))")},
        {{"CMakeLists.txt", "*.cmake"},
         "CMake",
         Role::manifest,
         read_cmake,
         {},
         Pattern("(?i)FetchContent_|ExternalProject_Add|CPM(?:Add|Find|Declare)Package")},
        {{"pubspec.yaml", "pubspec_overrides.yaml"}, "Pub", Role::manifest, read_pubspec, {"pubspec.lock"}},
        {{"pubspec.lock"}, "Pub", Role::lockfile, read_pubspec_lock},
        {{"Package.swift", "Package@swift-*.swift"},
         "SwiftURL",
         Role::program,
         read_package_swift,
         {"Package.resolved"},
         Pattern("PackageDescription")},
        {{"Package.resolved"}, "SwiftURL", Role::lockfile, read_package_resolved, {"Package.swift"}},
        {{"Podfile"}, "CocoaPods", Role::program, read_podfile, {"Podfile.lock"}},
        {{"Podfile.lock"}, "CocoaPods", Role::lockfile, read_podfile_lock},
        {{"mix.exs"}, "Hex", Role::program, read_mix_exs, {"mix.lock"}},
        {{"mix.lock"}, "Hex", Role::lockfile, read_mix_lock, {"mix.exs"}},
        {{".terraform.lock.hcl"}, "Terraform", Role::lockfile, read_terraform_lock},
        {{".pre-commit-config.yaml", ".pre-commit-config.yml"}, "pre-commit", Role::manifest, read_pre_commit},
        {{"*.dockerignore"}, ""},
        {{"Dockerfile", "Dockerfile.*", "*.Dockerfile", "Containerfile"}, "Docker", Role::manifest, read_dockerfile},
        {{".github/workflows/*.yml", ".github/workflows/*.yaml", "action.yml", "action.yaml"},
         "GitHub Actions",
         Role::manifest,
         read_workflow},
        {{"environment*.yml", "environment*.yaml", "*conda*.yml", "*conda*.yaml"},
         "conda",
         Role::manifest,
         read_conda_environment,
         {},
         Pattern(R"((?m)(?:^|\r)dependencies *:)")},
        {{".gitmodules"}, "git submodule", Role::manifest, read_gitmodules},
    };
    return all;
}

} // namespace

const ManifestKind* manifest_kind(std::string_view path)
{
    const auto found =
        std::ranges::find_if(kinds(), [&](const ManifestKind& kind) { return matches_any_path(kind.patterns, path); });
    return found == kinds().end() || found->ecosystem.empty() ? nullptr : &*found;
}

Manifest read_manifest(const ManifestKind& kind, const std::string& path, const TreeReader& tree)
{
    const auto bytes = kind.read != nullptr ? tree(path) : std::nullopt;
    if (!bytes)
        return {};
    if (bytes->size() > largest_manifest)
        throw Error("it is larger than " + format_size(largest_manifest));
    const ManifestFile file{path, decode_text(*bytes), tree};
    if (file.text.find('\0') != std::string::npos)
        throw Error("it is not text; UTF-16 needs a byte order mark");
    // pip and YAML end a line there and most readers do not, so a comment could hide what follows it.
    if (contains(replace_all(file.text, "\r\n", ""), "\r"))
        throw Error("it has a line that ends in a bare carriage return");
    try {
        return kind.read(file);
    } catch (const Json::exception& failure) {
        throw Error(fmt::format("it has an unexpected shape ({})", cut(failure.what(), "] ").second));
    }
}

std::string as_path(std::string_view path)
{
    return fmt::format("{}{}", path.empty() || path.starts_with('.') || path.starts_with('/') ? "" : "./", path);
}

void reject_line(std::size_t index, std::string_view expected)
{
    throw Error(fmt::format("line {} is not {}", index + 1, expected));
}

} // namespace git_sandbox
