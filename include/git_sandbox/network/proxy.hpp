#pragma once

#include "git_sandbox/audit/vetting.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/process.hpp"
#include "git_sandbox/network/authority.hpp"
#include "git_sandbox/network/multiplexer.hpp"
#include "git_sandbox/network/policy.hpp"
#include "git_sandbox/network/resolver.hpp"
#include "git_sandbox/network/traffic.hpp"

#include <atomic>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <semaphore>
#include <thread>

namespace git_sandbox {

/// The container's loopback ports for the proxy, and for the model's API.
inline constexpr std::uint16_t proxy_port = 47128;
inline constexpr std::uint16_t api_port = 47129;
/// Where init answers for the allowed names.
inline constexpr const char* name_server = "127.77.0.1";

/// The header lines that carry a real credential. After a 401 it is called again with the lines that failed.
using Credential = std::function<Strings(const Strings& rejected)>;

struct ModelRequest {
    std::string_view path;
    const std::vector<std::pair<std::string, std::string>>& headers;
    std::string_view body;
};

/// Sees each piece of a reply before the agent gets it.
using ReplyTap = std::function<void(std::string_view)>;
/// Sends a request on to the model. True where it was answered with success, and to the end.
using SendToModel = std::function<bool(const ReplyTap&)>;

/// The model's API, which the agent reaches with a placeholder for its key.
struct KeyRelay {
    std::string base_url;
    Strings paths;
    Credential credential;
    /// Sees each request that is relayed, on the connection's thread.
    std::function<void(const ModelRequest&)> observe;
    /// Does the sending, on that thread too. A request that it does not send gets no answer.
    std::function<void(const ModelRequest&, const SendToModel&)> follow = [](const auto&, const auto& send) {
        send({});
    };
    /// Added to each request's.
    std::string query;
};

/// One of the user's MCP servers: at an address, or a program that the host starts for each connection.
struct McpServer {
    std::string url;
    Credential credential;
    Command command;
    /// Is told of each call of a tool, on the connection's thread.
    std::function<void()> on_call;
};

/// By their paths on the port of the model's API. An editor adds to them during a run, so it is thread-safe.
class McpServers {
public:
    void add(const std::string& path, McpServer server)
    {
        const std::scoped_lock lock(mutex_);
        all_[path] = std::move(server);
    }

    std::optional<McpServer> find(const std::string& path) const
    {
        const std::scoped_lock lock(mutex_);
        return all_.contains(path) ? std::optional(all_.at(path)) : std::nullopt;
    }

private:
    mutable std::mutex mutex_;
    std::map<std::string, McpServer> all_;
};

/// A secret of the user's, for which the agent has a placeholder that is good at one host.
struct LentSecret {
    std::string name;
    std::string scheme;
    Destination place;
    std::string placeholder;
    /// Never printed, logged or stored.
    std::string value;
};

/// A repository that git may fetch from with the user's login, whether or not its host is allowed.
struct PrivateRepository {
    /// With no ".git".
    Url url;
    Credential credential;
    /// With these it is the project's address in a forge's API, and they are the paths below it that may be read.
    std::optional<Pattern> api_reads;
    /// What the agent is told of those.
    std::string how_to_read;
};

/// The user's Basic login for each registry of images, by "HOST" or "HOST:PORT".
using ImageLogins = std::map<std::string, Credential>;
/// Of a Fetched that is an image.
inline constexpr const char* image_ecosystem = "OCI";

/// What the proxy adds to the agent's requests, so that the agent does not hold it.
struct Credentials {
    std::optional<KeyRelay> key_relay;
    /// Null where the user has named none.
    std::shared_ptr<McpServers> mcp_servers;
    std::vector<LentSecret> lent_secrets;
    std::vector<PrivateRepository> repositories;
    /// For what a forge's API answers, since people paste secrets into issues, and builds print them.
    std::function<std::string(std::string_view)> mask = [](auto text) { return std::string(text); };
    /// With this, images can be pulled from read-only hosts.
    std::optional<ImageLogins> image_logins;
};

struct ProxyOptions {
    /// Called before each decision, since the user can widen the list during a run. None serves no proxy.
    std::function<std::shared_ptr<const Policy>()> policy;
    Credentials credentials;
    std::vector<Registry> registries;
    Vetting::Options vetting;
    /// The authorities that a server is verified by, as PEM. With none, the system's.
    std::string trusted;
    std::function<void(const HostTraffic&)> on_decision;
};

class GivenAddresses;

/// Serves the connections that come out of the container, each on a thread. Their input is hostile.
class Proxy {
public:
    explicit Proxy(ProxyOptions options);

    Proxy(const Proxy&) = delete;
    Proxy& operator=(const Proxy&) = delete;

    ~Proxy();

    /// The socket to which a connection to this container port is joined. None where it is not served.
    /// With a host, it is from a program that takes it for a connection to that host itself.
    Served serve(std::uint16_t port, std::string_view host = {});
    /// Answers a look-up from the policy alone, and records a refusal.
    std::vector<std::uint16_t> allowed_ports(std::string_view host);
    /// Ends every connection, and returns the totals.
    std::vector<HostTraffic> stop();

    std::vector<Fetched> fetched() const { return vetting_.all(); }

    /// What the container must trust, beside the host's authorities.
    std::string certificate() const { return authority_.certificate(); }

private:
    class Connection;

    struct Worker {
        Fd socket;
        std::atomic<bool> is_done = false;
        std::thread thread;
    };

    void record(const HostTraffic& event);

    ProxyOptions options_;
    Authority authority_;
    Vetting vetting_;
    /// The files that a registry or a Git LFS server has pointed to, and the pages that the vendor's search has found.
    std::unique_ptr<GivenAddresses> given_files_;
    std::unique_ptr<GivenAddresses> search_results_;
    TrafficLog traffic_;
    Resolver resolver_;
    std::list<Worker> workers_;
    std::atomic<bool> stopping_ = false;
    std::atomic<std::size_t> held_bytes_ = 0;
    /// Each list takes a file on the disk, and some megabytes to look through.
    std::counting_semaphore<> room_for_lists_{16};
    std::counting_semaphore<> lent_programs_{32};
    /// An answer is masked in memory.
    std::mutex masking_;
};

} // namespace git_sandbox
