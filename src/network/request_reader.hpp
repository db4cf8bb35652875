#pragma once

#include "git_sandbox/base/text.hpp"

#include <atomic>

namespace git_sandbox {

struct Request {
    std::string method;
    std::string target;
    std::vector<std::pair<std::string, std::string>> headers;
    std::string body;
    bool keep_alive = true;
};

/// Reads HTTP/1 requests from the container, within fixed bounds on memory.
class RequestReader {
public:
    /// Bodies are held whole, so that a request can be sent again after its token is renewed.
    static constexpr std::size_t largest_body = std::size_t{48} << 20U;
    static constexpr std::size_t all_bodies = std::size_t{96} << 20U;

    /// `held` counts the body bytes that all connections hold.
    RequestReader(int socket, std::atomic<std::size_t>& held) : socket_(socket), held_(held) {}

    RequestReader(const RequestReader&) = delete;
    RequestReader& operator=(const RequestReader&) = delete;

    ~RequestReader() { held_ -= own_; }

    /// Nothing at the end. A malformed or oversized request is answered here, and ends the connection too.
    std::optional<Request> next();

    /// What came after a CONNECT's head.
    std::string take_rest() { return std::exchange(unread_, {}); }

private:
    struct Parse;
    int socket_;
    std::atomic<std::size_t>& held_;
    std::size_t own_ = 0;
    std::string unread_;
};

/// Answers with a short text, which the reason phrase repeats: many tools show only that.
void send_refusal(int socket, int status, std::string_view text);

} // namespace git_sandbox
