#pragma once

#include "git_sandbox/base/fd.hpp"
#include "git_sandbox/base/paths.hpp"

namespace git_sandbox {

/// A lock that the kernel releases however its holder ends, so it also tells who is alive.
class FileLock {
public:
    static FileLock wait_for(const fs::path& path);
    /// Keeps exclusive locks out, and lets other shared ones in.
    static FileLock share(const fs::path& path);
    static std::optional<FileLock> try_take(const fs::path& path);

private:
    explicit FileLock(Fd file) : file_(std::move(file)) {}

    Fd file_;
};

} // namespace git_sandbox
