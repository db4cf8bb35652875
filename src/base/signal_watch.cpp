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

int SignalWatch::take()
{
    return latest_signal.exchange(0);
}

} // namespace git_sandbox
