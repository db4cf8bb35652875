#pragma once

#include "git_sandbox/base/curl.hpp"
#include "git_sandbox/network/policy.hpp"
#include "git_sandbox/network/resolver.hpp"
#include "request_reader.hpp"

namespace git_sandbox {

/// The host's side of one connection from the container. libcurl dials, and honours HTTPS_PROXY and NO_PROXY.
class Upstream {
public:
    struct Outcome {
        /// Empty on success.
        std::string failure;
        bool was_internal = false;
        /// Part of the reply has gone out, so the failure can only be told by closing.
        bool reply_began = false;
        /// The reply was a 401, and it was held back.
        bool is_unauthorised = false;
        std::uint64_t sent = 0;
        std::uint64_t received = 0;
    };
    enum class Reach : unsigned char { public_only, anywhere };
    enum class On401 : unsigned char { pass_on, hold_back };

    Upstream(int client, Resolver& resolver, const std::atomic<bool>& stopping);

    /// Sends the request to the URL, and streams the reply to the client as it comes.
    Outcome forward(const Request& request, const std::string& url, Reach reach, On401 on_401);
    Outcome connect(const Destination& destination, Reach reach);
    /// After `connect`: copies both ways until both ends are done.
    Outcome tunnel(std::string first_bytes);

private:
    Outcome perform(const std::string& url, const std::string& proxy_url, Reach reach);
    bool take_header(std::string_view line);
    bool take_body(std::string_view bytes);

    int client_;
    Resolver& resolver_;
    const std::atomic<bool>& stopping_;
    Curl curl_;
    Outcome outcome_;
    Reach reach_{};
    On401 on_401_{};
    bool is_head_request_ = false;
    bool is_chunked_ = false;
    std::string head_;
    Strings proxy_addresses_;
};

} // namespace git_sandbox
