#pragma once

#include "git_sandbox/base/text.hpp"

namespace git_sandbox {

/// Edits that turn one text into the other. Swapping two neighbours is one edit.
std::size_t edit_distance(std::string_view left, std::string_view right);
/// "did you mean `x`?", or nothing where no candidate is near.
std::string suggestion(std::string_view word, const Strings& candidates);

} // namespace git_sandbox
