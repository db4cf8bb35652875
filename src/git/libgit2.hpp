#pragma once

#include "git_sandbox/base/error.hpp"

#include <git2.h>

namespace git_sandbox {

/// Starts the library on first use, since that reads the certificate store and takes a while.
inline void start_libgit2()
{
    [[maybe_unused]] static const int started = [] {
        const int count = git_libgit2_init();
        git_libgit2_opts(GIT_OPT_ENABLE_CACHING, 0);
        // Otherwise a first snapshot ends with every pack mapped whole.
        git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, std::size_t{8} << 20U);
        git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, std::size_t{48} << 20U);
        return count;
    }();
}

inline void check_libgit2(int result, std::string_view action)
{
    if (result >= 0)
        return;
    const auto* failure = git_error_last();
    throw Error(fmt::format("cannot {}: {}", action, failure != nullptr ? failure->message : "libgit2 failed"));
}

} // namespace git_sandbox
