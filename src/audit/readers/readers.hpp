#pragma once

#include "git_sandbox/audit/package.hpp"

#include <fmt/format.h>

namespace git_sandbox {

Manifest read_package_json(const ManifestFile& file);
Manifest read_package_lock(const ManifestFile& file);
Manifest read_yarn_lock(const ManifestFile& file);
Manifest read_pnpm_lock(const ManifestFile& file);
Manifest read_pnpm_workspace(const ManifestFile& file);
Manifest read_bun_lock(const ManifestFile& file);
Manifest read_deno_json(const ManifestFile& file);
Manifest read_deno_lock(const ManifestFile& file);

Manifest read_requirements(const ManifestFile& file);
Manifest read_pyproject(const ManifestFile& file);
Manifest read_pipfile(const ManifestFile& file);
Manifest read_python_lock(const ManifestFile& file);
Manifest read_pipfile_lock(const ManifestFile& file);
Manifest read_pylock(const ManifestFile& file);
Manifest read_script_metadata(const ManifestFile& file);
Manifest read_setup_cfg(const ManifestFile& file);
Manifest read_setup_py(const ManifestFile& file);
Manifest read_conda_environment(const ManifestFile& file);

Manifest read_cargo_toml(const ManifestFile& file);
Manifest read_cargo_lock(const ManifestFile& file);
Manifest read_go_mod(const ManifestFile& file);
Manifest read_go_sum(const ManifestFile& file);
Manifest read_gemfile(const ManifestFile& file);
Manifest read_gemfile_lock(const ManifestFile& file);
Manifest read_composer_json(const ManifestFile& file);
Manifest read_composer_lock(const ManifestFile& file);

Manifest read_pom(const ManifestFile& file);
Manifest read_gradle_script(const ManifestFile& file);
Manifest read_gradle_lock(const ManifestFile& file);
Manifest read_gradle_catalog(const ManifestFile& file);
Manifest read_nuget_project(const ManifestFile& file);
Manifest read_nuget_lock(const ManifestFile& file);

Manifest read_vcpkg(const ManifestFile& file);
Manifest read_conanfile(const ManifestFile& file);
Manifest read_conan_recipe(const ManifestFile& file);
Manifest read_conan_lock(const ManifestFile& file);
Manifest read_cmake(const ManifestFile& file);

Manifest read_pubspec(const ManifestFile& file);
Manifest read_pubspec_lock(const ManifestFile& file);
Manifest read_package_swift(const ManifestFile& file);
Manifest read_package_resolved(const ManifestFile& file);
Manifest read_podfile(const ManifestFile& file);
Manifest read_podfile_lock(const ManifestFile& file);
Manifest read_mix_exs(const ManifestFile& file);
Manifest read_mix_lock(const ManifestFile& file);

Manifest read_dockerfile(const ManifestFile& file);
Manifest read_workflow(const ManifestFile& file);
Manifest read_gitmodules(const ManifestFile& file);
Manifest read_pre_commit(const ManifestFile& file);
Manifest read_terraform_lock(const ManifestFile& file);

/// A name with what package.json may put after it: a range, an alias, or a source.
Package from_npm_specifier(const std::string& name, std::string_view specifier);
/// "@scope/name@1.0" as its name and the rest.
std::pair<std::string, std::string> split_descriptor(std::string_view descriptor);
/// Lines as in a requirements file, which stand in another kind of file.
Manifest read_requirement_lines(const ManifestFile& file, std::string_view text);
/// The calls of a Gemfile or a Podfile, whose function is `gem` or `pod`.
Manifest read_ruby_calls(const ManifestFile& file, const std::string& function);

/// So that "a/b" is not taken for a repository on GitHub. Empty stays empty.
std::string as_path(std::string_view path);

/// For a reader of lines, at one that it cannot read. The line is not quoted, since it may hold a secret.
[[noreturn]] void reject_line(std::size_t index, std::string_view expected);

} // namespace git_sandbox
