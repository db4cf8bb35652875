#pragma once

#include "git_sandbox/base/finding.hpp"

#include <chrono>
#include <functional>

namespace git_sandbox {

/// When a container is to be stopped. Each part may be left empty.
class StopConditions {
public:
    /// `git sandbox stop` makes this file.
    fs::path request_file;
    std::chrono::seconds timeout{};
    std::function<std::optional<Finding>()> other_reason;

    /// Stops it when the disk of this folder falls below so much.
    void watch_disk(const fs::path& folder, std::uint64_t least_free);
    /// Linux drops a mount when the host replaces what is under it, so this inode must stay.
    void watch_mount(const fs::path& tree, const std::string& path, std::uint64_t inode);

    std::optional<Finding> reason_to_stop(std::chrono::steady_clock::duration running) const;
    /// The same, where it must not have another moment.
    std::optional<Finding> reason_to_kill() const;

private:
    std::vector<std::pair<fs::path, std::uint64_t>> floors_;
    std::vector<std::tuple<fs::path, std::string, std::uint64_t>> mounted_;
};

} // namespace git_sandbox
