#include "follow_output.hpp"

#include "detach.hpp"

#include <fmt/format.h>

namespace git_sandbox {

void print_output(Invocation& call, const Run& run, bool follow)
{
    if (!fs::exists(output_file(run)))
        throw Error(fmt::format("run {} was not detached, so its output went to its own terminal", run.record.id),
                    "git-sandbox's own log of it is " + (run.folder() / "log").string());
    const auto file = open_file(output_file(run), O_RDONLY);
    for (bool is_live = follow;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
        is_live = is_live && call.journal().is_running(run);
        read_blocks(file.get(), [&](std::string_view block) { call.terminal.print_raw(block); });
        if (!is_live)
            return;
    }
}

} // namespace git_sandbox
