// Preloaded into the agent's programs. Init listens for each allowed host on an address of its own, and Linux refuses
// a server on all addresses beside that, unless both sockets have SO_REUSEPORT. Init still gets its own connections.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

namespace {

/// 0 for any other address than "all".
in_port_t wildcard_port(const sockaddr* address, socklen_t length)
{
    const auto* four = reinterpret_cast<const sockaddr_in*>(address);
    const auto* six = reinterpret_cast<const sockaddr_in6*>(address);
    if (length >= sizeof *four && address->sa_family == AF_INET && four->sin_addr.s_addr == INADDR_ANY)
        return four->sin_port;
    if (length >= sizeof *six && address->sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&six->sin6_addr))
        return six->sin6_port;
    return 0;
}

bool is_shared(in_port_t port)
{
    char* rest = std::getenv("GIT_SANDBOX_SHARED_PORTS");
    while (const auto listed = rest != nullptr ? std::strtoul(rest, &rest, 10) : 0)
        if (listed == ntohs(port))
            return true;
    return false;
}

/// A second server of the agent's must still be told that the port is taken.
bool has_server(in_port_t port)
{
    const sockaddr_in local{.sin_family = AF_INET, .sin_port = port, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int probe = ::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool answers = ::connect(probe, reinterpret_cast<const sockaddr*>(&local), sizeof local) == 0;
    ::close(probe);
    return answers;
}

} // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones
extern "C" int bind(int socket, const sockaddr* address, socklen_t length) noexcept
{
    const int on = 1;
    if (const auto port = wildcard_port(address, length); is_shared(port) && !has_server(port))
        ::setsockopt(socket, SOL_SOCKET, SO_REUSEPORT, &on, sizeof on);
    return static_cast<int>(::syscall(SYS_bind, socket, address, length));
}

// NOLINTNEXTLINE: AddressSanitizer calls this by name, and otherwise refuses to run after a preloaded library
extern "C" const char* __asan_default_options()
{
    return "verify_asan_link_order=0";
}
