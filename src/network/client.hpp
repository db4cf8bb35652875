#pragma once

#include "git_sandbox/base/handle.hpp"

#include <openssl/ssl.h>

#include <string>
#include <string_view>

namespace git_sandbox {

/// A connection from the container, in the clear or under TLS.
class Client {
public:
    explicit Client(int socket) : socket_(socket) {}

    Client(const Client&) = delete;
    Client& operator=(const Client&) = delete;
    ~Client();

    /// Takes the session over, and shakes hands. `first` has been read already. Returns why it failed, or "".
    std::string start_tls(SSL* session, std::string_view first);
    /// Waits for some bytes. Empty at the end.
    std::string receive();
    /// False where the peer is gone.
    bool send(std::string_view bytes);
    /// Answers with a short text, which the reason phrase repeats: many tools show only that.
    void refuse(int status, std::string_view text);
    /// True once it will send no more.
    bool has_ended() const;

    int socket() const { return socket_; }

private:
    bool feed_tls(int result);

    int socket_;
    Handle<SSL, SSL_free> tls_;
};

} // namespace git_sandbox
