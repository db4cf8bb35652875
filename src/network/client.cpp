#include "client.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/network/sockets.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <poll.h>

#include <array>

namespace git_sandbox {

Client::~Client()
{
    if (tls_ && SSL_is_init_finished(tls_.get()) == 1)
        SSL_shutdown(tls_.get());
}

/// After a call of OpenSSL's that did not succeed: true where it is worth another.
bool Client::feed_tls(int result)
{
    const auto more = SSL_get_error(tls_.get(), result) == SSL_ERROR_WANT_READ ? receive_some(socket_) : "";
    return BIO_write(SSL_get_rbio(tls_.get()), more.data(), static_cast<int>(more.size())) > 0;
}

std::string Client::start_tls(SSL* session, std::string_view first)
{
    tls_.reset(session);
    SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new_socket(socket_, BIO_NOCLOSE));
    BIO_write(SSL_get_rbio(session), first.data(), static_cast<int>(first.size()));
    ERR_clear_error();
    for (int result = 0; (result = SSL_accept(session)) != 1;)
        if (!feed_tls(result)) {
            const auto* reason = ERR_reason_error_string(ERR_get_error());
            return reason != nullptr ? reason : "it hung up";
        }
    return {};
}

std::string Client::receive()
{
    if (!tls_)
        return receive_some(socket_);
    std::array<char, 16384> block;
    // libcurl uses OpenSSL on this thread too, and may leave errors of its own.
    ERR_clear_error();
    int count = 0;
    while ((count = SSL_read(tls_.get(), block.data(), block.size())) <= 0)
        if (!feed_tls(count))
            return {};
    return {block.data(), static_cast<std::size_t>(count)};
}

bool Client::send(std::string_view bytes)
{
    std::size_t count = 0;
    return tls_ ? bytes.empty() || SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count) == 1
                : send_all(socket_, bytes);
}

void Client::refuse(int status, std::string_view text)
{
    const auto line = printable(text.substr(0, 600));
    send(fmt::format(
        "HTTP/1.1 {0} {1}\r\nContent-Type: text/plain\r\nContent-Length: {2}\r\nConnection: close\r\n\r\n{1}\n", status,
        line, line.size() + 1));
}

bool Client::has_ended() const
{
#ifdef POLLRDHUP
    pollfd state{socket_, POLLRDHUP, 0};
#else
    pollfd state{socket_, POLLIN, 0};
#endif
    return ::poll(&state, 1, 0) > 0 && (state.revents & ~POLLIN) != 0;
}

} // namespace git_sandbox
