#pragma once

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/url.hpp"
#include "git_sandbox/network/traffic.hpp"
#include "live_policy.hpp"

namespace git_sandbox {

/// Keeps a file of the hosts that the user could allow, for the title, the status line and `git sandbox allow`.
class RefusedHosts {
public:
    RefusedHosts(fs::path file, Strings expected) : file_(std::move(file)), expected_(std::move(expected)) {}

    /// Thread-safe.
    void note(const HostTraffic& event)
    {
        // Each is announced, and the agent chooses them.
        constexpr std::size_t most = 30;
        const std::scoped_lock lock(mutex_);
        if (event.reason == unlisted_reason && std::erase(expected_, event.entry()) == 0 && hosts_.size() < most &&
            !has(hosts_, event.entry()))
            hosts_.push_back(event.entry());
    }

    void update(LivePolicy& policy)
    {
        const std::scoped_lock lock(mutex_);
        std::erase_if(hosts_, [&](const std::string& entry) {
            const auto url = Url::parse("https://" + entry);
            return !url || policy.current()->decide({url->host, url->port}) != Policy::Decision::unlisted;
        });
        try {
            if (std::exchange(written_, hosts_) != hosts_)
                write_file(file_, hosts_.empty() ? "" : join(hosts_, "\n") + "\n", 0644);
        } catch (const Error& failure) {
            log_line("refused", failure.what());
        }
    }

private:
    std::mutex mutex_;
    fs::path file_;
    Strings expected_;
    Strings hosts_;
    Strings written_;
};

} // namespace git_sandbox
