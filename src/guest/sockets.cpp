#include "sockets.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

namespace git_sandbox::guest {
namespace {

enum class Role : unsigned char { listen, connect };

Fd without_delay(Fd socket)
{
    const int on = 1;
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return socket;
}

template <typename Address>
Fd open_socket(const Address& address, Role role)
{
    const auto* generic = reinterpret_cast<const sockaddr*>(&address);
    Fd socket(::socket(generic->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const bool is_ready = socket && (role == Role::listen ? ::bind(socket.get(), generic, sizeof address) == 0 &&
                                                                ::listen(socket.get(), SOMAXCONN) == 0
                                                          : ::connect(socket.get(), generic, sizeof address) == 0);
    return is_ready ? without_delay(std::move(socket)) : Fd();
}

sockaddr_in loopback(std::uint16_t port)
{
    return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

sockaddr_un local(const std::string& path)
{
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    if (path[0] == '@')
        address.sun_path[0] = 0;
    return address;
}

} // namespace

Fd listen_on_loopback(std::uint16_t port)
{
    return open_socket(loopback(port), Role::listen);
}

Fd connect_to_loopback(std::uint16_t port)
{
    auto socket = open_socket(loopback(port), Role::connect);
    // A dev server told to use "localhost" often takes only ::1.
    return socket ? std::move(socket)
                  : open_socket(
                        sockaddr_in6{.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback},
                        Role::connect);
}

Fd share_port(int type, std::uint32_t address, std::uint16_t port)
{
    const sockaddr_in place{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(address)}};
    const int on = 1;
    Fd socket(::socket(AF_INET, type | SOCK_CLOEXEC, 0));
    const bool is_ready = socket && ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEPORT, &on, sizeof on) == 0 &&
                          ::bind(socket.get(), reinterpret_cast<const sockaddr*>(&place), sizeof place) == 0 &&
                          (type == SOCK_DGRAM || ::listen(socket.get(), SOMAXCONN) == 0);
    return is_ready ? std::move(socket) : Fd();
}

Fd accept_from(int listener)
{
    return without_delay(Fd(::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)));
}

Fd listen_at(const std::string& path)
{
    return open_socket(local(path), Role::listen);
}

Fd connect_to(const std::string& path)
{
    return open_socket(local(path), Role::connect);
}

} // namespace git_sandbox::guest
