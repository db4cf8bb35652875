#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace git_sandbox {

/// A three-way merge of lines. Nothing where the edits overlap, or a side is binary.
std::optional<std::string> merge_text(std::string_view base, std::string_view ours, std::string_view theirs);

/// The same for text, with git's markers around what overlaps.
std::string merge_with_markers(std::string_view base, std::string_view ours, std::string_view theirs,
                               const std::string& their_name);

struct Hunk {
    /// Lines counted from 0, context included.
    std::size_t old_start = 0;
    std::size_t old_count = 0;
    std::size_t added = 0;
    std::size_t removed = 0;
    /// As a patch shows it.
    std::string patch;
    /// What takes the place of the old lines.
    std::string replacement;
};

std::vector<Hunk> hunks_between(std::string_view before, std::string_view after, unsigned context_lines = 3);
/// Applies some of the hunks that hunks_between gave, in their order.
std::string apply_hunks(std::string_view before, const std::vector<Hunk>& hunks);

} // namespace git_sandbox
