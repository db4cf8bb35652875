#pragma once

#include "git_sandbox/secrets/secret.hpp"

#include <string_view>
#include <vector>

namespace git_sandbox {

/// In place of a file that is a secret as a whole.
inline constexpr std::string_view mask_text = "masked-by-git-sandbox";

/// The file with each secret replaced, wherever in it that value stands, and all else as it was. A stand-in has the
/// secret's prefix, length and alphabet, so that checks of its format pass, and tells nothing more of it.
std::string make_mask(std::string_view content, const std::vector<Secret>& findings);

/// The pieces of a file by which its secrets can be found in another text: each value, or its line where it is short.
Strings telling_parts(std::string_view content, const std::vector<Secret>& findings);

} // namespace git_sandbox
