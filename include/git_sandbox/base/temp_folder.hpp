#pragma once

#include "git_sandbox/base/paths.hpp"

namespace git_sandbox {

/// A private folder that goes away with this object.
class TempFolder {
public:
    explicit TempFolder(const fs::path& parent = fs::temp_directory_path());
    TempFolder(const TempFolder&) = delete;
    TempFolder& operator=(const TempFolder&) = delete;
    ~TempFolder();

    const fs::path& path() const { return path_; }

private:
    fs::path path_;
};

} // namespace git_sandbox
