#include "standard_streams.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

namespace git_sandbox::guest {

bool StandardStreams::open(std::string_view input)
{
    if (input == "terminal")
        return open_terminal();
    return (input != "pipe" || open_pipe(STDIN_FILENO, "input")) && open_pipe(STDOUT_FILENO, "output") &&
           open_pipe(STDERR_FILENO, "errors");
}

bool StandardStreams::open_terminal()
{
    Fd outer(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    if (!outer || ::unlockpt(outer.get()) != 0)
        return false;
    const Fd inner(::open(::ptsname(outer.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
    ::setsid();
    if (!inner || ::ioctl(inner.get(), TIOCSCTTY, 0) != 0)
        return false;
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        ::dup2(inner.get(), fd);
    outputs_.push_back(link_.next_id());
    link_.open(std::move(outer), 0, "terminal");
    return true;
}

// A socket would be simpler, but could not be opened as /dev/stderr.
bool StandardStreams::open_pipe(int fd, const char* name)
{
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC) != 0)
        return false;
    const bool is_output = fd != STDIN_FILENO;
    const Fd inner(ends.at(is_output ? 1 : 0));
    if (is_output)
        outputs_.push_back(link_.next_id());
    link_.open(Fd(ends.at(is_output ? 0 : 1)), 0, name);
    return ::dup2(inner.get(), fd) == fd;
}

void StandardStreams::resize(unsigned short rows, unsigned short columns) const
{
    const winsize size{rows, columns, 0, 0};
    if (!outputs_.empty())
        ::ioctl(STDIN_FILENO, TIOCSWINSZ, &size);
}

void StandardStreams::close() const
{
    const Fd nothing(::open("/dev/null", O_RDWR | O_CLOEXEC));
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO && !outputs_.empty(); ++fd)
        ::dup2(nothing.get(), fd);
}

bool StandardStreams::is_under_way() const
{
    return std::any_of(outputs_.begin(), outputs_.end(), [&](std::uint32_t id) { return link_.is_open(id); });
}

} // namespace git_sandbox::guest
