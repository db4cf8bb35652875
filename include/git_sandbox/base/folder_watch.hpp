#pragma once

#include "git_sandbox/base/fd.hpp"

#include <chrono>
#include <optional>
#include <string>

namespace git_sandbox {

/// Tells that something has changed in some folders, and never what: the caller looks for itself. Where the kernel will
/// not watch them all, as on a Mac, it has the caller look every so often. The container's init is built from this too.
class FolderWatch {
public:
    using Clock = std::chrono::steady_clock;

    /// That folder alone, and none below it.
    void add(const std::string& folder);

    /// For `poll`. Negative where there is nothing to wait for.
    int fd() const { return events_.get(); }

    /// Since the latest look.
    bool may_have_changed();
    /// True once a change is followed by a moment's quiet, or has waited long enough for one.
    bool is_due();

    /// Around each look at the folders. What a look costs decides how soon the next is due.
    void begin_look();
    void end_look();

private:
    void take_events();

    Fd events_;
    bool is_blind_ = false;
    std::optional<Clock::time_point> first_change_;
    Clock::time_point last_change_;
    Clock::time_point looked_at_;
    Clock::duration cost_{};
};

} // namespace git_sandbox
