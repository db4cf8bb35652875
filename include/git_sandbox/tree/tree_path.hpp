#pragma once

#include <string>
#include <string_view>

namespace git_sandbox {

/// True for ".git" in any case, since some file systems fold it.
bool is_dot_git(std::string_view name);

/// A path inside the work tree: relative, with no "..", no NUL, and not in a git directory.
/// The agent chooses these names, so what writes the tree accepts no other kind of path.
class TreePath {
public:
    explicit TreePath(std::string text);

    const std::string& text() const { return text_; }

private:
    std::string text_;
};

} // namespace git_sandbox
