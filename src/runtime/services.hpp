#pragma once

#include "git_sandbox/runtime/session.hpp"

#include <list>

namespace git_sandbox {

/// The containers beside a run. They have its network and its limits, and no folder of the host's.
class Services {
public:
    /// The run's own container must be up. Both arguments must outlive it.
    Services(const Backend& backend, const Launch& launch);
    Services(const Services&) = delete;
    Services& operator=(const Services&) = delete;
    ~Services();

    void start();
    /// Throws an Error, with its output, for one that has ended or is past its time.
    bool are_ready();

private:
    struct Started {
        const Service* service = nullptr;
        std::optional<Process> engine;
    };

    std::string network_to_join() const;
    bool is_ready(const Service& service) const;
    fs::path log_of(const Service& service) const;

    const Backend& backend_;
    const Launch& launch_;
    std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
    /// A process that removes them when this pipe closes, as it does when we are killed.
    Pipe leash_;
    std::optional<Process> watchdog_;
    std::list<Started> started_;
    std::size_t ready_count_ = 0;
};

} // namespace git_sandbox
