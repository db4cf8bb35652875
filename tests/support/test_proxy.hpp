#pragma once

#include "git_sandbox/base/curl.hpp"
#include "git_sandbox/network/proxy.hpp"

#include <list>

namespace git_sandbox {

/// A server on loopback, which keeps each request as it came: its head, and a body of the length that it gave.
class Origin {
public:
    /// Returns the reply's bytes. With none, the request is left waiting until the connection ends.
    using Answer = std::function<std::string(const std::string& request)>;
    enum class Speaks : unsigned char { http, tls };

    explicit Origin(Answer answer, Speaks speaks = Speaks::http);
    Origin(const Origin&) = delete;
    Origin& operator=(const Origin&) = delete;
    ~Origin();

    Strings requests() const;

    Authority authority;
    /// "127.0.0.1:PORT", and the same after its scheme.
    std::string host;
    std::string url;
    std::atomic<int> open_connections = 0;

private:
    void serve(int socket);

    Answer answer_;
    Speaks speaks_;
    Fd listener_;
    std::atomic<bool> stopping_ = false;
    mutable std::mutex mutex_;
    Strings requests_;
    std::thread thread_;
};

std::string reply_with(const std::string& body, const std::string& headers = "", int status = 200);
/// The path that a request asks for.
std::string path_of(std::string_view request);

/// A proxy with these entries in its allow-list, behind the link and the port that a container would have.
class TestProxy {
public:
    TestProxy(const Strings& allowed, ProxyOptions options = {});
    TestProxy(const TestProxy&) = delete;
    TestProxy& operator=(const TestProxy&) = delete;

    ~TestProxy() { stop(); }

    std::vector<HostTraffic> stop();
    Fd connect() const;
    /// Sends bytes to the proxy's port, and returns all that comes back until it closes.
    std::string send(std::string_view bytes, std::uint16_t port = proxy_port);
    /// By libcurl, which trusts the run's authority alone. The body starts with the reply's head.
    HttpReply ask(const std::string& url, const Strings& headers = {}, const std::string& method = "GET",
                  const std::string& body = "") const;

    std::shared_ptr<Policy> policy = std::make_shared<Policy>(std::map<std::string, Strings>{});
    std::optional<Proxy> proxy;

private:
    std::mutex mutex_;
    Fd entrance_;
    std::atomic<bool> stopping_ = false;
    std::list<std::thread> ends_;
};

} // namespace git_sandbox
