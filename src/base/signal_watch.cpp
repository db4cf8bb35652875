#include "git_sandbox/base/signal_watch.hpp"

#include <atomic>

namespace git_sandbox {

namespace {

std::atomic<int> latest_signal = 0;

} // namespace

SignalWatch::SignalWatch()
{
    struct sigaction note{};
    note.sa_handler = [](int number) { latest_signal = number; };
    note.sa_flags = SA_RESTART;
    for (std::size_t i = 0; i < watched.size(); ++i) {
        // Under nohup it stays ignored.
        if (::sigaction(watched.at(i), nullptr, &previous_.at(i)) == 0 && previous_.at(i).sa_handler != SIG_IGN)
            ::sigaction(watched.at(i), &note, nullptr);
    }
}

SignalWatch::~SignalWatch()
{
    for (std::size_t i = 0; i < watched.size(); ++i)
        ::sigaction(watched.at(i), &previous_.at(i), nullptr);
}

void SignalWatch::suspend()
{
    // The others first, and then this thread, so that it does not run on until another has taken the signal.
    const auto noting = std::signal(SIGTSTP, SIG_IGN);
    ::kill(0, SIGTSTP);
    static_cast<void>(std::signal(SIGTSTP, SIG_DFL));
    static_cast<void>(std::raise(SIGTSTP));
    static_cast<void>(std::signal(SIGTSTP, noting));
}

int SignalWatch::take()
{
    return latest_signal.exchange(0);
}

} // namespace git_sandbox
