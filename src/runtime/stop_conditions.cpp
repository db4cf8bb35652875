#include "git_sandbox/runtime/stop_conditions.hpp"

#include "git_sandbox/base/units.hpp"

namespace git_sandbox {

void StopConditions::watch_disk(const fs::path& folder, std::uint64_t least_free)
{
    // A disk that starts out nearly full may still be used, for half of what it has.
    std::error_code unknown;
    if (const auto space = fs::space(folder, unknown); !unknown)
        floors_.emplace_back(folder, std::min<std::uint64_t>(least_free, space.available / 2));
}

std::optional<Finding> StopConditions::reason_to_stop(std::chrono::steady_clock::duration running) const
{
    if (std::error_code unseen; fs::exists(request_file, unseen))
        return Finding{"stopped/request"};
    if (timeout.count() > 0 && running > timeout)
        return Finding{"stopped/timeout", "", {format_duration(timeout.count())}};
    for (const auto& [folder, floor] : floors_)
        if (std::error_code unknown; fs::space(folder, unknown).available < floor)
            return Finding{"stopped/disk", "", {format_size(floor)}};
    return other_reason ? other_reason() : std::nullopt;
}

} // namespace git_sandbox
