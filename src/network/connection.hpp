#pragma once

#include "git_sandbox/network/proxy.hpp"
#include "given_addresses.hpp"
#include "upstream.hpp"
#include "vendor_fetches.hpp"

namespace git_sandbox {

/// What a refused connection was for. A tunnel does not say.
enum class Purpose : unsigned char { unknown, download, upload };

/// One connection from the container. Each function that takes a request answers it, and says whether the connection
/// can go on.
class Proxy::Connection {
public:
    Connection(Proxy& proxy, int socket);

    /// On the proxy's port or the model's, or with a place from a program that takes it for that host itself.
    void run(std::uint16_t port, const std::optional<Destination>& place);

    bool was_reset() const { return was_reset_; }

private:
    // connection.cpp: where it goes.
    Policy::Decision decide(const Destination& place) const;
    bool is_lent_to(const Destination& place) const;
    bool refuse(int status, const std::string& text);
    bool refuse_host(const Destination& place, const std::string& reason, const std::string& advice = {});
    bool refuse_unlisted(const Destination& place, Purpose purpose);
    bool conclude(const Destination& place, const Upstream::Outcome& outcome);
    void open(const Destination& place, std::string_view greeting);
    void serve_requests(const std::string& scheme, const Destination& place);
    bool forward(Request& request, const std::optional<Url>& asked);

    // downloads.cpp: read-only hosts.
    const PrivateRepository* repository_at(const Url& url) const;
    bool read(Request& request, const Url& url, Upstream::Forwarding how);
    bool read_list(Request& request, const Url& url, const RegistryPage& page, Upstream::Forwarding how);
    bool read_lfs_batch(Request& request, const Url& url, const Credential& credential, Upstream::Forwarding how);
    bool read_forge(Request& request, Url url, Credential credential, Upstream::Reach reach);
    bool read_given(Request& request, const GivenAddress& given);
    /// Has the address that a redirect gives opened for reading.
    void take_redirect(const Url& from, Upstream::Forwarding& how);
    std::string login_for(const Url& url, const RegistryPage& page);
    /// Waits until there is some.
    void take_room_for_list();
    /// The host that a registry would pass this on to, where the agent may not reach it.
    std::optional<Destination> closed_onward_host(const Url& url);
    Vetting::Means means();

    // image_pulls.cpp: the registries of container images.
    /// Nothing for a request that is no part of a pull.
    std::optional<bool> pull_image(Request& request, const Url& url, Upstream::Forwarding how);
    Strings log_in_to_pull(const Url& registry, const std::string& image, Upstream::Reach reach);

    // credentials.cpp: secrets that the agent uses and does not hold.
    Upstream::Outcome forward_with(const Credential& credential, Request& request, const std::string& url,
                                   Upstream::Forwarding how);
    /// The request's headers that hold a placeholder for this host, with the real values.
    Strings redeemed(const Request& request, const Url& url, StandIns& stand_ins) const;
    bool forward_lent(Request& request, const Url& url, const Strings& lines, Upstream::Forwarding how);
    bool relay(Request& request);
    /// Answers a request that would have the vendor fetch what the agent may not.
    bool refuse_fetches(const VendorFetches& fetches);
    bool relay_to_model(const KeyRelay& model, Request& request);
    Upstream::Outcome relay_to(const Credential& credential, Request& request, const std::string& url,
                               const ReplyTap& tap);
    bool lend(const McpServer& server);

    Proxy& proxy_;
    Client client_;
    RequestReader reader_;
    Upstream upstream_;
    std::shared_ptr<void> room_for_list_;
    /// The header line that has let this connection pull, by the image's address.
    std::pair<std::string, Strings> pull_login_;
    bool was_reset_ = false;
};

std::optional<Destination> destination_of(const std::optional<Url>& url);
Upstream::Reach reach_for(Policy::Decision decision);
/// To follow the reason for a refusal.
std::string how_to_allow(const Destination& place, Purpose purpose);

} // namespace git_sandbox
