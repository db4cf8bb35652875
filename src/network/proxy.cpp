#include "git_sandbox/network/proxy.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/url.hpp"
#include "git_sandbox/network/client_hello.hpp"
#include "git_sandbox/network/multiplexer.hpp"
#include "git_sandbox/network/sockets.hpp"
#include "mcp_messages.hpp"
#include "upstream.hpp"

#include <sys/socket.h>

namespace git_sandbox {

namespace {

const char* reason_for(Policy::Decision refusal)
{
    return refusal == Policy::Decision::denied ? "it is denied in this sandbox" : unlisted_reason;
}

} // namespace

class Proxy::Connection {
public:
    Connection(Proxy& proxy, int socket)
        : proxy_(proxy), socket_(socket), reader_(socket, proxy.held_bytes_),
          upstream_(socket, proxy.resolver_, proxy.stopping_)
    {
    }

    void run(std::uint16_t port)
    {
        while (auto request = reader_.next()) {
            if (port == proxy_port && request->method == "CONNECT")
                return tunnel(destination_of(Url::parse("https://" + request->target)),
                              "HTTP/1.1 200 Connected\r\n\r\n");
            const bool goes_on = port == api_port ? relay(*request) : forward(*request);
            if (!goes_on || !request->keep_alive)
                return;
        }
    }

    /// The rules are those of the proxy: a tunnel that begins with the host's name, or requests that are built anew.
    void run_directly(const Destination& place)
    {
        if (place.port != 80)
            return tunnel(place, "");
        while (auto request = reader_.next()) {
            request->target = request->target.starts_with('/') ? "http://" + place.text() + request->target : "";
            if (!forward(*request) || !request->keep_alive)
                return;
        }
    }

private:
    using Reach = Upstream::Reach;

    void record(const HostTraffic& event) { proxy_.record(event); }

    bool refuse(const std::string& host, const std::string& reason, const std::string& advice = {})
    {
        record({.host = host, .refused = 1, .reason = reason});
        send_refusal(socket_, 403, fmt::format("git-sandbox blocked {}: {}{}", host, reason, advice));
        return false;
    }

    static std::string how_to_allow(const Destination& place)
    {
        return fmt::format(". The user can allow it with `git sandbox allow {}`", HostTraffic{place.text()}.entry());
    }

    std::optional<Reach> admit(const std::optional<Destination>& place)
    {
        if (!place) {
            send_refusal(socket_, 400, "git-sandbox cannot tell which host this request is for");
            return std::nullopt;
        }
        const auto decision = proxy_.options_.policy()->decide(*place);
        if (decision >= Policy::Decision::allowed)
            return decision == Policy::Decision::allowed ? Reach::public_only : Reach::anywhere;
        refuse(place->text(), reason_for(decision), decision == Policy::Decision::denied ? "" : how_to_allow(*place));
        return std::nullopt;
    }

    /// Records the outcome, and tells the client of a failure. True where the connection can go on.
    bool conclude(const Destination& place, const Upstream::Outcome& outcome)
    {
        if (outcome.was_internal)
            return refuse(place.text(), "it is an internal address", how_to_allow(place));
        const bool has_failed = !outcome.failure.empty() && !outcome.reply_began && !proxy_.stopping_;
        record({.host = place.text(),
                .allowed = 1,
                .bytes_sent = outcome.sent,
                .bytes_received = outcome.received,
                .failed = has_failed ? 1U : 0U,
                .failure = has_failed ? outcome.failure : ""});
        if (has_failed)
            send_refusal(socket_, 502, fmt::format("git-sandbox cannot reach {}: {}", place.text(), outcome.failure));
        return outcome.failure.empty();
    }

    static std::optional<Destination> destination_of(const std::optional<Url>& url)
    {
        return url ? Destination::make(url->host, url->port) : std::nullopt;
    }

    bool forward(const Request& request)
    {
        const auto url = Url::parse(request.target);
        const auto place =
            url && (url->scheme == "http" || url->scheme == "https") ? destination_of(url) : std::nullopt;
        const auto reach = admit(place);
        if (!url || !place || !reach)
            return false;
        // Built anew from what was checked, so that libcurl cannot read another host out of it.
        const auto target = fmt::format("{}://{}{}", url->scheme, place->text(), url->path);
        return conclude(*place, upstream_.forward(request, target, *reach, Upstream::On401::pass_on));
    }

    void tunnel(const std::optional<Destination>& place, std::string_view greeting)
    {
        const auto reach = admit(place);
        if (!place || !reach || !conclude(*place, upstream_.connect(*place, *reach)) || !send_all(socket_, greeting))
            return;

        // One front end can serve many sites, and picks among them by what the client says first.
        // Only on a port that the user named may the client say something else, or the server speak first.
        const bool is_web_port = place->port == 443 || place->port == 80;
        auto first = reader_.take_rest();
        auto hello = ClientHello::parse(first);
        while (hello.state == ClientHello::State::incomplete) {
            const auto more = receive_some(socket_, is_web_port || !first.empty() ? 30'000 : 250);
            if (more.empty())
                break;
            hello = ClientHello::parse(first += more);
        }
        const auto named = Destination::make(hello.server_name, place->port);
        const bool name_matches =
            hello.state == ClientHello::State::complete &&
            (named ? named->host == place->host : hello.server_name.empty() && place->is_address());
        const bool is_other_protocol = !is_web_port && (first.empty() || hello.state == ClientHello::State::not_tls);
        if (name_matches || is_other_protocol) {
            const auto outcome = upstream_.tunnel(std::move(first));
            record({.host = place->text(), .bytes_sent = outcome.sent, .bytes_received = outcome.received});
        } else if (!first.empty()) {
            record({.host = named ? named->text() : place->text(),
                    .refused = 1,
                    .reason = "the TLS server name is not that of the tunnel to " + place->host});
        }
    }

    bool relay(Request& request)
    {
        const auto& options = proxy_.options_;
        if (const auto server = options.mcp_servers.find(request.target); server != options.mcp_servers.end())
            return server->second.url.empty() ? lend(server->second) : relay_to_server(request, server->second);
        if (options.key_relay && is_for_the_model(request, *options.key_relay))
            return relay_to_model(request, *options.key_relay);
        // Agents probe for optional endpoints all the time, so this is not worth a line in the review.
        send_refusal(socket_, 404, "git-sandbox relays only the model's own API");
        return false;
    }

    static bool is_for_the_model(const Request& request, const KeyRelay& relay)
    {
        // Bedrock names a model by its ARN, escaped; Vertex puts an @ before its version.
        static const Pattern plain_path(R"(^(?:/[\w:-](?:[\w.:@-]|%3A|%2F\w)*)+$)");
        static const Pattern credential_in_query(R"((?i)%|(?:^|&)(?:\w*key|\w*token)=)");
        const auto [path, query] = cut(request.target, "?");
        return is_within_any(path, relay.paths) && plain_path.found_in(path) && !credential_in_query.found_in(query) &&
               (request.method == "GET" || request.method == "POST");
    }

    bool relay_to_model(Request& request, const KeyRelay& relay)
    {
        if (relay.observe)
            relay.observe(cut(request.target, "?").first, request.headers, request.body);
        auto url = relay.base_url + request.target;
        if (!relay.query.empty())
            url += (contains(url, "?") ? "&" : "?") + relay.query;
        return forward_with(relay.credential, request, url);
    }

    bool relay_to_server(Request& request, const McpServer& server)
    {
        // Not TRACE, whose answer is the request.
        if (!has(Strings{"GET", "POST", "DELETE"}, request.method)) {
            send_refusal(socket_, 405, "MCP has no such method");
            return false;
        }
        note_calls(request.body, server);
        return forward_with(server.credential, request, server.url);
    }

    bool lend(const McpServer& server)
    {
        if (!proxy_.lent_programs_.try_acquire())
            return false;
        try {
            serve_with_program(server, socket_, reader_.take_rest(), proxy_.stopping_);
        } catch (const Error& failure) {
            log_line("mcp", failure.what());
        }
        proxy_.lent_programs_.release();
        return false;
    }

    /// Holds rule 8: the agent's own credentials are dropped, and ours goes to an address that the agent has no say in.
    bool forward_with(const Credential& credential, Request& request, const std::string& url)
    {
        static const Pattern carries_credential(
            R"((?i)authorization|cookie|api[-_]?key|(?:auth|access|security|session)[-_]token|account[-_]id|organi[sz]ation|openai-project|user-project)");
        auto& headers = request.headers;
        std::erase_if(headers, [](const auto& header) { return carries_credential.found_in(header.first); });
        Strings added;
        for (const auto on_401 : {Upstream::On401::hold_back, Upstream::On401::pass_on}) {
            added = credential(added);
            for (const auto& line : added) {
                std::erase_if(headers, [&](const auto& header) {
                    return lowercase(header.first) == lowercase(cut(line, ":").first);
                });
                headers.emplace_back(cut(line, ":").first, trim(cut(line, ":").second));
            }
            const auto outcome = upstream_.forward(request, url, Reach::anywhere, on_401);
            if (!outcome.is_unauthorised)
                return conclude(destination_of(Url::parse(url)).value(), outcome);
        }
        return false;
    }

    Proxy& proxy_;
    int socket_;
    RequestReader reader_;
    Upstream upstream_;
};

void Proxy::record(const HostTraffic& event)
{
    traffic_.add(event);
    if (options_.on_decision && event.allowed + event.refused > 0)
        options_.on_decision(event);
}

std::vector<std::uint16_t> Proxy::allowed_ports(std::string_view host)
{
    const auto place = Destination::make(host, 443);
    if (!place || !options_.policy)
        return {};
    const auto policy = options_.policy();
    auto ports = policy->ports();
    std::erase_if(ports, [&](auto port) { return policy->decide({place->host, port}) < Policy::Decision::allowed; });
    if (ports.empty())
        record({.host = place->host, .refused = 1, .reason = reason_for(policy->decide(*place))});
    return ports;
}

Fd Proxy::serve(std::uint16_t port, std::string_view host)
{
    workers_.remove_if([](Worker& worker) {
        if (worker.is_done)
            worker.thread.join();
        return !worker.thread.joinable();
    });
    const auto place = Destination::make(host, port);
    const bool is_served = place || port == proxy_port ? options_.policy != nullptr : port == api_port;
    if (!is_served || workers_.size() >= Multiplexer::most_streams)
        return {};

    auto [ours, theirs] = socket_pair();
    auto& worker = workers_.emplace_back();
    worker.socket = std::move(ours);
    worker.thread = std::thread([this, &worker, port, place] {
        try {
            if (Connection connection(*this, worker.socket.get()); place)
                connection.run_directly(*place);
            else
                connection.run(port);
        } catch (const std::exception& failure) {
            send_refusal(worker.socket.get(), 502, fmt::format("git-sandbox: {}", failure.what()));
        }
        ::shutdown(worker.socket.get(), SHUT_RDWR);
        worker.is_done = true;
    });
    return std::move(theirs);
}

std::vector<HostTraffic> Proxy::stop()
{
    stopping_ = true;
    for (const auto& worker : workers_)
        ::shutdown(worker.socket.get(), SHUT_RDWR);
    for (auto& worker : workers_)
        if (worker.thread.joinable())
            worker.thread.join();
    workers_.clear();
    return traffic_.summary();
}

} // namespace git_sandbox
