#include "git_sandbox/base/folder_watch.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#ifdef __linux__
#include <sys/inotify.h>
#endif

namespace git_sandbox {

void FolderWatch::add([[maybe_unused]] const std::string& folder)
{
#ifdef __linux__
    if (!events_ && !is_blind_)
        events_ = Fd(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    constexpr auto wanted =
        IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_ATTRIB | IN_ONLYDIR | IN_DONT_FOLLOW | IN_EXCL_UNLINK;
    // The limit on watches is shared with the user's editor, so those that are of no use are given back.
    if (events_ && ::inotify_add_watch(events_.get(), folder.c_str(), wanted) < 0 &&
        (errno == ENOSPC || errno == ENOMEM))
        events_.reset();
#endif
    is_blind_ = !events_;
}

void FolderWatch::take_events()
{
    std::array<char, 16384> events;
    // A busy program can make them as fast as they are read.
    for (int reads = 0; events_ && reads < 64 && ::read(events_.get(), events.data(), events.size()) > 0; ++reads) {
        last_change_ = Clock::now();
        first_change_ = first_change_.value_or(last_change_);
    }
}

bool FolderWatch::may_have_changed()
{
    take_events();
    return !events_ || first_change_;
}

bool FolderWatch::is_due()
{
    using namespace std::chrono_literals;
    take_events();
    const auto now = Clock::now();
    if (is_blind_)
        return now - looked_at_ > std::max<Clock::duration>(500ms, 50 * cost_);
    return first_change_ &&
           (now - last_change_ > 80ms || now - *first_change_ > std::max<Clock::duration>(2s, 10 * cost_));
}

void FolderWatch::begin_look()
{
    take_events();
    first_change_.reset();
    looked_at_ = Clock::now();
}

void FolderWatch::end_look()
{
    cost_ = Clock::now() - looked_at_;
}

} // namespace git_sandbox
