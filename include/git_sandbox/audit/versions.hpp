#pragma once

#include <compare>
#include <string_view>

namespace git_sandbox {

/// Orders two versions as the ecosystem's own tools do. Any text has a place in the order.
std::weak_ordering compare_versions(std::string_view ecosystem, std::string_view left, std::string_view right);

} // namespace git_sandbox
