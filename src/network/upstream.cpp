#include "upstream.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/url.hpp"
#include "git_sandbox/network/sockets.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

namespace git_sandbox {

namespace {

bool is_hop_by_hop(std::string_view name)
{
    static const Strings names{"connection",
                               "proxy-connection",
                               "keep-alive",
                               "proxy-authorization",
                               "proxy-authenticate",
                               "te",
                               "trailer",
                               "transfer-encoding",
                               "upgrade",
                               "expect",
                               "host"};
    return has(names, lowercase(name));
}

std::string proxy_setting(const std::string& scheme)
{
    for (const auto* name : scheme == "https" ? std::array{"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"}
                                              : std::array{"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"})
        if (auto value = environment(name); !value.empty())
            return contains(value, "://") ? value : "http://" + value;
    return {};
}

/// One direction of a tunnel.
struct Flow {
    std::string waiting;
    std::uint64_t total = 0;
    bool has_ended = false;

    bool wants_more() const { return !has_ended && waiting.empty(); }

    bool is_done() const { return has_ended && waiting.empty(); }
};

} // namespace

Upstream::Upstream(int client, Resolver& resolver, const std::atomic<bool>& stopping)
    : client_(client), resolver_(resolver), stopping_(stopping)
{
    // Checked here, at the socket, so that the address checked is the address dialled.
    const curl_opensocket_callback open_socket = [](void* context, curlsocktype,
                                                    curl_sockaddr* address) -> curl_socket_t {
        auto& self = *static_cast<Upstream*>(context);
        const auto [host, port] = numeric_form(&address->addr, address->addrlen);
        if (self.reach_ == Reach::public_only && is_internal_address(host) &&
            !has(self.proxy_addresses_, host + " " + port)) {
            self.outcome_.was_internal = true;
            return CURL_SOCKET_BAD;
        }
        const int socket = ::socket(address->family, address->socktype, address->protocol);
        ::fcntl(socket, F_SETFD, FD_CLOEXEC);
        return socket;
    };
    const curl_xferinfo_callback give_up = [](void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
        return static_cast<Upstream*>(context)->stopping_ ? 1 : 0;
    };
    const curl_write_callback on_header = [](char* bytes, std::size_t, std::size_t count, void* context) {
        return static_cast<Upstream*>(context)->take_header({bytes, count}) ? count : 0;
    };
    const curl_write_callback on_body = [](char* bytes, std::size_t, std::size_t count, void* context) {
        return static_cast<Upstream*>(context)->take_body({bytes, count}) ? count : 0;
    };
    curl_.set(CURLOPT_OPENSOCKETFUNCTION, open_socket)
        .set(CURLOPT_OPENSOCKETDATA, this)
        .set(CURLOPT_XFERINFOFUNCTION, give_up)
        .set(CURLOPT_XFERINFODATA, this)
        .set(CURLOPT_NOPROGRESS, 0L);
    curl_.set(CURLOPT_HEADERFUNCTION, on_header)
        .set(CURLOPT_HEADERDATA, this)
        .set(CURLOPT_WRITEFUNCTION, on_body)
        .set(CURLOPT_WRITEDATA, this);
    curl_.set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L)
        .set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1})
        .set(CURLOPT_PATH_AS_IS, 1L)
        .set(CURLOPT_TCP_KEEPALIVE, 1L)
        .set(CURLOPT_BUFFERSIZE, 65536L);
}

Upstream::Outcome Upstream::perform(const std::string& url, const std::string& proxy_url, Reach reach)
{
    outcome_ = {};
    reach_ = reach;
    curl_.set(CURLOPT_URL, url.c_str()).set(CURLOPT_PROXY, proxy_url.c_str());
    Strings known;
    const auto resolve = [&](const Url& place) {
        auto answer = resolver_.resolve(place.host);
        Strings addresses;
        for (const auto& address : answer.addresses)
            addresses.push_back(contains(address, ":") ? "[" + address + "]" : address);
        if (!addresses.empty() && !contains(place.host, ":"))
            known.push_back(place.authority() + ":" + join(addresses, ","));
        return answer;
    };
    const auto target = Url::parse(url).value_or(Url{});
    if (const auto proxy = Url::parse(proxy_url); !proxy) {
        if (const auto answer = resolve(target); answer.addresses.empty())
            return {.failure = "its name does not resolve: " + answer.failure};
    } else if (reach == Reach::public_only) {
        // The user's proxy may well be internal. It dials for us, so the most we can do is to look the name up too.
        if (std::ranges::any_of(resolve(target).addresses, is_internal_address))
            return {.failure = "it is an internal address", .was_internal = true};
        curl_.set(CURLOPT_PROXYPORT, long{proxy->port});
        proxy_addresses_.clear();
        for (const auto& address : resolve(*proxy).addresses)
            proxy_addresses_.push_back(fmt::format("{} {}", address, proxy->port));
    }
    curl_.set_list(CURLOPT_RESOLVE, known);
    outcome_.failure = curl_.perform();
    if (outcome_.failure.empty())
        outcome_.was_internal = false;
    return outcome_;
}

bool Upstream::take_header(std::string_view line)
{
    if (outcome_.reply_began)
        return true;
    if (line.starts_with("HTTP/")) {
        head_ = fmt::format("HTTP/1.1 {}\r\n", trim(cut(line, " ").second));
    } else if (!trim(line).empty()) {
        if (!is_hop_by_hop(cut(line, ":").first))
            head_ += line;
    } else {
        const auto status = curl_.info<long>(CURLINFO_RESPONSE_CODE);
        outcome_.is_unauthorised = status == 401 && on_401_ == On401::hold_back;
        if (status < 200 || outcome_.is_unauthorised)
            return true;
        is_chunked_ =
            !is_head_request_ && status != 204 && status != 304 && !contains(lowercase(head_), "\ncontent-length:");
        outcome_.reply_began = true;
        return send_all(client_, head_ + (is_chunked_ ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n"));
    }
    return true;
}

bool Upstream::take_body(std::string_view bytes)
{
    if (!outcome_.reply_began || bytes.empty())
        return true;
    outcome_.received += bytes.size();
    return is_chunked_ ? send_all(client_, fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes))
                       : send_all(client_, bytes);
}

Upstream::Outcome Upstream::forward(const Request& request, const std::string& url, Reach reach, On401 on_401)
{
    // An empty value keeps libcurl from adding its own.
    Strings headers{"Expect:", "Accept:", "Content-Type:"};
    std::uint64_t size = request.target.size() + request.body.size();
    for (const auto& [name, value] : request.headers) {
        if (is_hop_by_hop(name) || lowercase(name) == "content-length" ||
            (name + value).find_first_of("\r\n") != std::string::npos)
            continue;
        std::erase_if(headers, [&](const std::string& header) { return lowercase(header) == lowercase(name) + ":"; });
        size += headers.emplace_back(fmt::format("{}: {}", name, value)).size();
    }
    curl_.set_list(CURLOPT_HTTPHEADER, headers);
    on_401_ = on_401;
    is_head_request_ = request.method == "HEAD";
    is_chunked_ = false;
    curl_.set(CURLOPT_HTTPGET, 1L)
        .set(CURLOPT_NOBODY, is_head_request_ ? 1L : 0L)
        .set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
    if (!request.body.empty() || request.method == "POST" || request.method == "PUT")
        curl_.set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()))
            .set(CURLOPT_POSTFIELDS, request.body.data());
    auto outcome = perform(url, proxy_setting(std::string(cut(url, ":").first)), reach);
    if (outcome.failure.empty() && is_chunked_)
        send_all(client_, "0\r\n\r\n");
    outcome.sent = outcome.reply_began ? size : 0;
    return outcome;
}

Upstream::Outcome Upstream::connect(const Destination& destination, Reach reach)
{
    curl_.set(CURLOPT_CONNECT_ONLY, 1L).set(CURLOPT_HTTPPROXYTUNNEL, 1L).set(CURLOPT_FRESH_CONNECT, 1L);
    head_.clear();
    return perform("http://" + destination.text(), proxy_setting("https"), reach);
}

Upstream::Outcome Upstream::tunnel(std::string first_bytes)
{
    const auto server = curl_.info<curl_socket_t>(CURLINFO_ACTIVESOCKET);
    ::fcntl(client_, F_SETFL, O_NONBLOCK);
    Flow up{std::move(first_bytes)};
    Flow down;
    std::array<char, 65536> block;
    const auto events = [](const Flow& from, const Flow& to) {
        return static_cast<short>((from.wants_more() ? POLLIN : 0) | (to.waiting.empty() ? 0 : POLLOUT));
    };
    while (!stopping_ && !down.is_done()) {
        const auto moved_before = up.total + down.total;
        if (up.wants_more()) {
            const auto count = ::read(client_, block.data(), block.size());
            if (count > 0)
                up.waiting.assign(block.data(), static_cast<std::size_t>(count));
            up.has_ended = count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR);
            if (up.has_ended)
                ::shutdown(server, SHUT_WR);
        }
        // Through libcurl, since the user's proxy may speak TLS.
        if (std::size_t count = 0; !up.waiting.empty()) {
            if (const auto result = curl_easy_send(curl_.get(), up.waiting.data(), up.waiting.size(), &count);
                result != CURLE_OK && result != CURLE_AGAIN)
                break;
            up.waiting.erase(0, count);
            up.total += count;
        }
        if (std::size_t count = 0; down.wants_more()) {
            down.has_ended =
                curl_easy_recv(curl_.get(), block.data(), block.size(), &count) != CURLE_AGAIN && count == 0;
            down.waiting.assign(block.data(), count);
        }
        if (!down.waiting.empty()) {
            const auto count = ::write(client_, down.waiting.data(), down.waiting.size());
            if (count < 0 && errno != EAGAIN && errno != EINTR)
                break;
            down.waiting.erase(0, static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
            down.total += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
        }
        if (up.total + down.total != moved_before || down.is_done())
            continue;
        std::array<pollfd, 2> waiting{
            {{client_, events(up, down), 0}, {events(down, up) != 0 ? server : -1, events(down, up), 0}}};
        ::poll(waiting.data(), waiting.size(), 1000);
        if ((waiting[0].revents & POLLHUP) != 0 && up.has_ended)
            break;
    }
    return {.sent = up.total, .received = down.total};
}

} // namespace git_sandbox
