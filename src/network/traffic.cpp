#include "git_sandbox/network/traffic.hpp"

namespace git_sandbox {

void TrafficLog::add(const HostTraffic& event)
{
    // The agent chooses the names, so there must be an end to them.
    constexpr std::size_t most_hosts = 1000;
    const std::scoped_lock lock(mutex_);
    const auto name = hosts_.size() < most_hosts || hosts_.contains(event.host) ? event.host : "other hosts";
    auto& total = hosts_[name];
    total = {name,
             total.allowed + event.allowed,
             total.refused + event.refused,
             total.bytes_sent + event.bytes_sent,
             total.bytes_received + event.bytes_received,
             event.reason.empty() ? total.reason : event.reason,
             total.failed + event.failed,
             event.failure.empty() ? total.failure : event.failure};
}

std::vector<HostTraffic> TrafficLog::summary() const
{
    const std::scoped_lock lock(mutex_);
    std::vector<HostTraffic> all;
    all.reserve(hosts_.size());
    for (const auto& entry : hosts_)
        all.push_back(entry.second);
    std::ranges::stable_sort(all, std::greater{},
                             [](const HostTraffic& host) { return std::pair(host.refused, host.bytes_sent); });
    return all;
}

} // namespace git_sandbox
