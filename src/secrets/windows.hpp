#pragma once

#include "keyword_index.hpp"

namespace git_sandbox {

/// A stretch of text in which a rule may match. A null rule stands for a run of base64.
struct Window {
    const Rule* rule;
    std::size_t from;
    std::size_t to;
};

/// Narrows keyword hits to the few places worth an expression. No byte is in two windows of one rule,
/// so the work is linear whatever the text.
std::vector<Window> find_windows(const KeywordIndex& index, std::string_view text);

} // namespace git_sandbox
