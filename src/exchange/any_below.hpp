#pragma once

#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/tree/view.hpp"

#include <algorithm>

namespace git_sandbox {

/// Whether any entry in the folder, at any depth, passes the test.
template <typename Test>
bool any_below(const View& view, const std::string& folder, Test test)
{
    for (auto inner = std::ranges::lower_bound(view.entries, folder + "/", {}, &Entry::path);
         inner != view.entries.end() && is_within(inner->path, folder); ++inner)
        if (test(*inner))
            return true;
    return false;
}

} // namespace git_sandbox
