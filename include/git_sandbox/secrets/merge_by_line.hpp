#pragma once

#include <string>
#include <string_view>

namespace git_sandbox {

struct MergedLines {
    std::string text;
    /// Some edit was not made.
    bool is_partial = false;
};

/// Makes the edits that lead from a mask to `edited` in `target`, which is the real file or a later mask of it.
/// A line that the target has in another form, as it has each secret, is neither changed nor removed, and its key gets
/// no second line. So no real value is lost, and none is ever put on a line that the agent wrote.
MergedLines merge_by_line(std::string_view mask, std::string_view edited, std::string_view target);

} // namespace git_sandbox
