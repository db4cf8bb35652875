#include "git_sandbox/base/temp_folder.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

namespace git_sandbox {

TempFolder::TempFolder(const fs::path& parent)
{
    fs::create_directories(parent);
    auto name = (parent / "git-sandbox-XXXXXX").string();
    if (::mkdtemp(name.data()) == nullptr)
        throw_errno("make a folder in", parent.string());
    path_ = fs::canonical(name);
}

TempFolder::~TempFolder()
{
    try {
        remove_tree(path_);
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): a leftover folder must not hide the command's result
    }
}

} // namespace git_sandbox
