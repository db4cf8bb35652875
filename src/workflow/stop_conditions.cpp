#include "stop_conditions.hpp"

#include "git_sandbox/base/units.hpp"

#include <fmt/format.h>

namespace git_sandbox {

StopConditions::StopConditions(const Sandbox& sandbox, const Run& run, const fs::path& tree)
    : request_file_(run.folder() / "stop"), timeout_(sandbox.settings.run.timeout)
{
    std::vector<fs::path> folders{tree, run.folder()};
    if (sandbox.engine.shares_kernel)
        folders.emplace_back(sandbox.engine.storage_folder);
    for (const auto& folder : folders) {
        std::error_code unknown;
        // A disk that starts out nearly full may still be used, for half of what it has.
        if (const auto space = fs::space(folder, unknown); !unknown)
            floors_.emplace_back(folder,
                                 std::min<std::uint64_t>(sandbox.settings.run.min_free_disk, space.available / 2));
    }
}

std::string StopConditions::operator()() const
{
    if (std::error_code unseen; fs::exists(request_file_, unseen))
        return "by `git sandbox stop`";
    if (timeout_.count() > 0 && std::chrono::steady_clock::now() - started_ > timeout_)
        return fmt::format("the timeout of {} was reached (--timeout)", format_duration(timeout_.count()));
    for (const auto& [folder, floor] : floors_)
        if (std::error_code unknown; fs::space(folder, unknown).available < floor)
            return fmt::format("the disk has less than {} left (run.min_free_disk)", format_size(floor));
    return {};
}

} // namespace git_sandbox
