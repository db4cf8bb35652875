#pragma once

#include "git_sandbox/config/load.hpp"

#include <functional>

namespace git_sandbox {

/// Another tool's file, as settings of ours. They apply only once the user trusts its content.
struct ForeignConfig {
    std::string file;
    /// With no repository yet.
    RepositoryConfig content;
    Layers::Values values;
    /// Its keys that would weaken the sandbox, run on the host, or have no meaning here.
    Strings left_out;
};

/// A file's content by its path in the tree.
using FileReader = std::function<std::optional<std::string>(const std::string&)>;

/// Each gives nothing where there is no such file, and throws an Error that names one which cannot be read.
/// `file` is the run.devcontainer setting.
std::optional<ForeignConfig> read_devcontainer(const std::string& file, const fs::path& root, const FileReader& read);
/// The services of the Compose file with these names, or with none all of them.
std::optional<ForeignConfig> read_compose(const Strings& names, const FileReader& read);

} // namespace git_sandbox
