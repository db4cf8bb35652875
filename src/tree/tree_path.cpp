#include "git_sandbox/tree/tree_path.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/base/text.hpp"

#include <algorithm>

namespace git_sandbox {

bool is_dot_git(std::string_view name)
{
    return name.size() >= 4 && (name[0] == '.' || static_cast<unsigned char>(name[0]) >= 0x80) &&
           folded(name) == ".git";
}

TreePath::TreePath(std::string text) : text_(std::move(text))
{
    const auto is_unsafe = [](std::string_view part) { return part == "." || part == ".."; };
    if (text_.empty() || text_.front() == '/' || text_.back() == '/' || text_.find('\0') != std::string::npos ||
        std::ranges::any_of(split(text_, "/"), is_unsafe) || is_dot_git(text_) ||
        std::ranges::any_of(split(parent_folder(text_), "/"), is_dot_git))
        throw Error(fmt::format("`{}` is not a path inside the work tree", text_));
}

} // namespace git_sandbox
