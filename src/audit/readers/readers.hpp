#pragma once

#include "git_sandbox/audit/package.hpp"

namespace git_sandbox {

Manifest read_package_json(const ManifestFile& file);
Manifest read_package_lock(const ManifestFile& file);
Manifest read_yarn_lock(const ManifestFile& file);
Manifest read_pnpm_lock(const ManifestFile& file);
Manifest read_pnpm_workspace(const ManifestFile& file);
Manifest read_bun_lock(const ManifestFile& file);

Manifest read_requirements(const ManifestFile& file);
Manifest read_pyproject(const ManifestFile& file);
Manifest read_pipfile(const ManifestFile& file);
Manifest read_python_lock(const ManifestFile& file);
Manifest read_pipfile_lock(const ManifestFile& file);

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

Manifest read_dockerfile(const ManifestFile& file);
Manifest read_workflow(const ManifestFile& file);
Manifest read_gitmodules(const ManifestFile& file);

/// For a reader of lines, at one that it cannot read. The line is not quoted, since it may hold a secret.
[[noreturn]] void reject_line(std::size_t index, std::string_view expected);

} // namespace git_sandbox
