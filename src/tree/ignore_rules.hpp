#pragma once

#include "git_sandbox/tree/repository.hpp"
#include "git_sandbox/tree/view.hpp"

namespace git_sandbox {

/// A name inside a folder. Asking about it also catches a folder that ignores all of its own contents, as a venv does.
inline std::string probe_in(const std::string& folder)
{
    return folder + "/git-sandbox-probe";
}

/// Asks git which paths are ignored. Each is put to the innermost repository that holds it, and to those around that.
class IgnoreRules {
public:
    /// The rules are the `.gitignore` files below `tree`.
    IgnoreRules(const Repository& repository, fs::path tree) : repository_(repository), tree_(std::move(tree)) {}

    void add_repository(const std::string& prefix, const Git& git) { gits_.emplace(prefix, git); }

    /// One answer a path. A folder's path ends with a slash.
    std::vector<bool> ignored(const Strings& paths) const;
    /// The same under the `.gitignore` files of an earlier snapshot.
    std::vector<bool> ignored_in(const View& earlier, const Strings& paths) const;

private:
    std::vector<bool> ask(const fs::path& tree, const Strings& paths) const;
    const Repository& repository_;
    fs::path tree_;
    std::map<std::string, Git> gits_;
};

} // namespace git_sandbox
