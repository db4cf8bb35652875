#pragma once

#include "git_sandbox/secrets/secret.hpp"

#include <string_view>
#include <vector>

namespace git_sandbox {

inline constexpr std::string_view mask_text = "masked-by-git-sandbox";

/// The file with each secret replaced, wherever in it that value stands, and all else as it was.
std::string make_mask(std::string_view content, const std::vector<Secret>& findings);

} // namespace git_sandbox
