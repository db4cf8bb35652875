#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/project/toolchain.hpp"

namespace git_sandbox {

std::string usual_test_command(const View& view, const EntryReader& read)
{
    for (const auto& row : tool_catalogue()["tests"]) {
        const auto files = strings_of(row["files"]);
        if (std::ranges::all_of(files, [&](const auto& name) { return view.find(name) != nullptr; }) &&
            Pattern(text_of(row, "match")).found_in(decode_text(read(*view.find(files.front())))))
            return row["command"];
    }
    return {};
}

} // namespace git_sandbox
