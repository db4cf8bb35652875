#pragma once

#include <map>
#include <string_view>

namespace git_sandbox {

using EmbeddedFiles = std::map<std::string_view, std::string_view>;

/// config/, hooks/ and the sources of the container's init, by their paths in the checkout.
const EmbeddedFiles& embedded_files();

inline std::string_view embedded(std::string_view path)
{
    return embedded_files().at(path);
}

} // namespace git_sandbox
