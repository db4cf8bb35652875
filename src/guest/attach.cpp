#include "attach.hpp"

#include "git_sandbox/network/resumable_stream.hpp"
#include "processes.hpp"
#include "sockets.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cstring>

namespace git_sandbox::guest {
namespace {

/// One byte, with two descriptors beside it.
class Parcel {
public:
    using Descriptors = std::array<int, 2>;

    bool send(int socket, Descriptors descriptors)
    {
        auto* header = CMSG_FIRSTHDR(&message_);
        header->cmsg_level = SOL_SOCKET;
        header->cmsg_type = SCM_RIGHTS;
        header->cmsg_len = CMSG_LEN(sizeof descriptors);
        std::memcpy(CMSG_DATA(header), descriptors.data(), sizeof descriptors);
        return ::sendmsg(socket, &message_, 0) == 1;
    }

    Descriptors receive(int socket)
    {
        Descriptors descriptors{-1, -1};
        const auto* header = ::recvmsg(socket, &message_, MSG_CMSG_CLOEXEC) == 1 ? CMSG_FIRSTHDR(&message_) : nullptr;
        if (header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof descriptors))
            std::memcpy(descriptors.data(), CMSG_DATA(header), sizeof descriptors);
        return descriptors;
    }

private:
    char byte_ = 0;
    iovec data_{&byte_, 1};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Descriptors))> control_{};
    msghdr message_{.msg_iov = &data_, .msg_iovlen = 1, .msg_control = &control_, .msg_controllen = sizeof control_};
};

bool is_readable_within_a_second(const Fd& fd)
{
    pollfd waiting{fd.get(), POLLIN, 0};
    return ::poll(&waiting, 1, 1000) > 0;
}

Attached accept_streams(const Fd& listener)
{
    auto socket = is_readable_within_a_second(listener) ? accept_from(listener.get()) : Fd();
    if (!socket || !is_readable_within_a_second(socket))
        return {};
    const auto streams = Parcel().receive(socket.get());
    // With the usual 64 KiB, the engine and init would take turns where they can work side by side.
    for (const int pipe : streams)
        ::fcntl(pipe, F_SETPIPE_SZ, 1 << 20);
    return {Fd(streams[0]), Fd(streams[1]), std::move(socket)};
}

} // namespace

bool attach_streams()
{
    auto socket = connect_to(attach_often_path);
    if (!socket)
        socket = connect_to(attach_once_path);
    if (!socket || !Parcel().send(socket.get(), {STDIN_FILENO, STDOUT_FILENO}))
        return false;
    char none = 0;
    return ::read(socket.get(), &none, 1) == 0;
}

Attached wait_for_attach()
{
    const auto listener = listen_at(attach_once_path);
    Attached attached;
    for (Idleness idle; listener && !attached.input && !idle.is_too_long();)
        attached = accept_streams(listener);
    ::unlink(attach_once_path);
    return attached;
}

std::pair<Fd, std::thread> start_resumable_link()
{
    std::array<int, 2> ends{};
    auto listener = listen_at(attach_often_path);
    if (!listener || ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        return {};
    return {Fd(ends[0]), std::thread([listener = std::move(listener), end = ends[1]] {
                Idleness idle;
                for (ResumableStream stream{Fd(end)}; stream.has_met_peer() ? !stream.is_over() : !idle.is_too_long();)
                    if (const auto attached = accept_streams(listener); attached.input)
                        stream.carry(attached.input.get(), attached.output.get());
            })};
}

} // namespace git_sandbox::guest
