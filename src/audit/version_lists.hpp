#pragma once

#include "git_sandbox/base/text.hpp"

#include <functional>

namespace git_sandbox {

struct Listed {
    std::string version;
    /// Where a list has files and not versions, its name in place of the version.
    std::string file;
    /// In seconds since 1970. 0 where the list does not say.
    std::int64_t time = 0;
};

/// A registry's list of versions, less those that `goes` picks. Throws for one that is not in that format.
std::string without_versions(const std::string& format, std::string_view list, const std::string& ecosystem,
                             const std::function<bool(const Listed&)>& goes);

/// The latest of the ISO 8601 times in a text, or 0.
std::int64_t latest_time_in(std::string_view text);

} // namespace git_sandbox
