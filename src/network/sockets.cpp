#include "git_sandbox/network/sockets.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

namespace git_sandbox {

namespace {

Fd prepared(int socket)
{
    const int on = 1;
    ::fcntl(socket, F_SETFD, FD_CLOEXEC);
    ::setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return Fd(socket);
}

sockaddr_in loopback(std::uint16_t port)
{
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <typename Address>
Fd listen_on(const Address& address, const std::string& name)
{
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    auto socket = prepared(::socket(generic->sa_family, SOCK_STREAM, 0));
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    ::fcntl(socket.get(), F_SETFL, O_NONBLOCK);
    if (!socket || ::bind(socket.get(), generic, sizeof address) != 0 || ::listen(socket.get(), SOMAXCONN) != 0)
        throw_errno("listen on", name);
    return socket;
}

template <typename Address>
Fd connect_to(const Address& address)
{
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    auto socket = prepared(::socket(generic->sa_family, SOCK_STREAM, 0));
    return socket && ::connect(socket.get(), generic, sizeof address) == 0 ? std::move(socket) : Fd();
}

bool wait_for(int socket, short events, int timeout_ms)
{
    pollfd waiting{socket, events, 0};
    int ready = 0;
    while ((ready = ::poll(&waiting, 1, timeout_ms)) < 0 && errno == EINTR) {
    }
    return ready > 0;
}

} // namespace

Fd listen_on_loopback(std::uint16_t port)
{
    return listen_on(loopback(port), fmt::format("port {}", port));
}

std::uint16_t port_of(int listener)
{
    sockaddr_in address{};
    socklen_t size = sizeof address;
    if (::getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size) != 0)
        throw_errno("find", "the port");
    return ntohs(address.sin_port);
}

Fd connect_to_loopback(std::uint16_t port)
{
    auto socket = connect_to(loopback(port));
    return socket ? std::move(socket)
                  : connect_to(
                        sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback});
}

Fd listen_on_socket_file(const fs::path& path)
{
    // A socket's address holds about 100 bytes, so the folder is named by a descriptor.
    const auto folder = open_file(path.parent_path(), O_RDONLY | O_DIRECTORY);
    sockaddr_un address{.sun_family = AF_UNIX};
    fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string())
        .copy(address.sun_path, sizeof address.sun_path - 1);
    return listen_on(address, path.string());
}

Fd accept_connection(int listener)
{
    return prepared(::accept(listener, nullptr, nullptr));
}

std::pair<Fd, Fd> socket_pair()
{
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) != 0)
        throw_errno("make", "a socket pair");
    return {prepared(ends[0]), prepared(ends[1])};
}

bool wait_to_read(int fd, int timeout_ms)
{
    return wait_for(fd, POLLIN, timeout_ms);
}

bool send_all(int socket, std::string_view bytes)
{
    while (!bytes.empty()) {
        const auto count = ::write(socket, bytes.data(), bytes.size());
        if (count >= 0)
            bytes.remove_prefix(static_cast<std::size_t>(count));
        else if ((errno != EAGAIN && errno != EINTR) || !wait_for(socket, POLLOUT, -1))
            return false;
    }
    return true;
}

void send_until(const std::atomic<bool>& stopping, int fd, std::string_view bytes)
{
    ::fcntl(fd, F_SETFL, O_NONBLOCK);
    while (!bytes.empty() && !stopping) {
        if (const auto count = ::write(fd, bytes.data(), bytes.size()); count >= 0)
            bytes.remove_prefix(static_cast<std::size_t>(count));
        else if (errno == EAGAIN || errno == EINTR)
            wait_for(fd, POLLOUT, 50);
        else
            return;
    }
}

std::string receive_some(int socket, int timeout_ms)
{
    std::array<char, 32768> block;
    const auto count = wait_to_read(socket, timeout_ms) ? ::read(socket, block.data(), block.size()) : 0;
    return {block.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
}

void read_lines(int fd, std::size_t longest, const std::atomic<bool>& stopping,
                const std::function<bool(std::string_view)>& take)
{
    std::string line;
    while (true) {
        if (!wait_to_read(fd, 50)) {
            if (stopping)
                return;
            continue;
        }
        const auto block = receive_some(fd, 0);
        if (block.empty())
            return void(line.empty() || take(line));
        for (std::string_view rest = block; !rest.empty(); rest = cut(rest, "\n").second) {
            if (line.size() <= longest)
                line += cut(rest, "\n").first;
            if (contains(rest, "\n") && !take(std::exchange(line, {}) + "\n"))
                return;
        }
    }
}

std::pair<std::string, std::string> numeric_form(const sockaddr* address, socklen_t size)
{
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(), NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), port.data()};
}

} // namespace git_sandbox
