#pragma once

#include "git_sandbox/base/fd.hpp"
#include "git_sandbox/base/paths.hpp"

#include <sys/socket.h>

#include <atomic>
#include <functional>

namespace git_sandbox {

/// Port 0 is any free one.
Fd listen_on_loopback(std::uint16_t port);
std::uint16_t port_of(int listener);
/// None where nothing listens there.
Fd connect_to_loopback(std::uint16_t port);
/// Linux only.
Fd listen_on_socket_file(const fs::path& path);
/// None where no connection is waiting.
Fd accept_connection(int listener);
std::pair<Fd, Fd> socket_pair();
/// False after the timeout.
bool wait_to_read(int fd, int timeout_ms);

/// Writes it all, waiting as needed. False where the peer is gone.
bool send_all(int socket, std::string_view bytes);
/// The same for a pipe or a terminal whose reader may never read. It is left non-blocking.
void send_until(const std::atomic<bool>& stopping, int fd, std::string_view bytes);
/// Waits for some bytes. Empty at the end, or after the timeout.
std::string receive_some(int socket, int timeout_ms = -1);

/// Gives each line with its line break, until the stream ends, `take` returns false, or all is read once it is to stop.
/// A line loses what lies past about `longest` bytes.
void read_lines(int fd, std::size_t longest, const std::atomic<bool>& stopping,
                const std::function<bool(std::string_view)>& take);

/// The address and the port.
std::pair<std::string, std::string> numeric_form(const sockaddr* address, socklen_t size);

} // namespace git_sandbox
