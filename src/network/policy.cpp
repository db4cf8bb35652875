#include "git_sandbox/network/policy.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/url.hpp"

#include <arpa/inet.h>

#include <array>
#include <cstring>

namespace git_sandbox {

namespace {

using Address = std::array<unsigned char, 16>;

/// An IPv4 address comes back in its IPv6-mapped form. inet_aton takes every spelling that a resolver would.
std::optional<Address> parse_address(const std::string& text)
{
    Address address{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
    if (in_addr short_form{}; ::inet_aton(text.c_str(), &short_form) != 0)
        std::memcpy(&address[12], &short_form, sizeof short_form);
    else if (::inet_pton(AF_INET6, text.c_str(), address.data()) != 1)
        return std::nullopt;
    return address;
}

bool is_in(const Address& address, const char* network, unsigned bits)
{
    const auto base = parse_address(network).value_or(Address{});
    for (unsigned bit = 0; bit < bits + (contains(network, ":") ? 0 : 96); ++bit)
        if (((address.at(bit / 8) ^ base.at(bit / 8)) & (0x80U >> (bit % 8))) != 0)
            return false;
    return true;
}

bool is_ipv4(const Address& address)
{
    return is_in(address, "0.0.0.0", 0);
}

bool is_internal(const Address& address)
{
    // NAT64 and 6to4 carry an IPv4 address, which is what they reach.
    for (const auto& [network, bits] : {std::pair{"64:ff9b::", 96U}, {"2002::", 16U}}) {
        if (!is_in(address, network, bits))
            continue;
        Address inner{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
        std::memcpy(&inner[12], &address.at(bits / 8), 4);
        return is_internal(inner);
    }
    if (!is_ipv4(address))
        return !is_in(address, "2000::", 3) || is_in(address, "2001::", 32);
    constexpr std::array<std::pair<const char*, unsigned>, 11> ranges{{{"0.0.0.0", 8},
                                                                       {"10.0.0.0", 8},
                                                                       {"100.64.0.0", 10},
                                                                       {"127.0.0.0", 8},
                                                                       {"168.63.129.16", 32},
                                                                       {"169.254.0.0", 16},
                                                                       {"172.16.0.0", 12},
                                                                       {"192.0.0.0", 24},
                                                                       {"192.168.0.0", 16},
                                                                       {"198.18.0.0", 15},
                                                                       {"224.0.0.0", 3}}};
    return std::ranges::any_of(ranges, [&](const auto& range) { return is_in(address, range.first, range.second); });
}

} // namespace

std::optional<Destination> Destination::make(std::string_view host, std::uint16_t port)
{
    auto name = lowercase(trim(host, "[]"));
    if (name.ends_with('.'))
        name.pop_back();
    if (name.empty() || name.size() > 253 ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-:") != std::string::npos)
        return std::nullopt;
    if (const auto address = parse_address(name)) {
        std::array<char, INET6_ADDRSTRLEN> text{};
        ::inet_ntop(is_ipv4(*address) ? AF_INET : AF_INET6, &address->at(is_ipv4(*address) ? 12 : 0), text.data(),
                    text.size());
        return Destination{text.data(), port};
    }
    if (contains(name, ":") || contains("." + name + ".", ".."))
        return std::nullopt;
    return Destination{name, port};
}

bool Destination::is_address() const
{
    return parse_address(host).has_value();
}

std::string Destination::text() const
{
    return Url{.host = host, .port = port}.authority();
}

bool is_internal_address(const std::string& address)
{
    const auto parsed = parse_address(address);
    return !parsed || is_internal(*parsed);
}

void Policy::allow(const std::string& entry, Author author)
{
    const bool is_own = author == Author::user;
    if (const auto release = Release::parse(entry))
        releases_.push_back(release->key());
    else if (entry.starts_with(read_only_mark))
        add(std::string(cut(entry, " ").second), is_own ? Decision::readable_anywhere : Decision::readable);
    else
        add(entry, is_own ? Decision::allowed_anywhere : Decision::allowed);
}

bool Policy::lets_through(const Release& release) const
{
    return has(releases_, release.key());
}

void Policy::add(const std::string& entry, Decision decision, int depth)
{
    const std::string text(trim(entry));
    const auto for_others = decision == Decision::allowed_anywhere    ? Decision::allowed
                            : decision == Decision::readable_anywhere ? Decision::readable
                                                                      : decision;
    if (text.starts_with('@')) {
        const auto group = groups_.find(lowercase(text.substr(1)));
        if (group == groups_.end() || depth > 4)
            throw Error(fmt::format("there is no host group {}", text),
                        "`git sandbox config` lists the groups, under network.groups");
        for (const auto& member : group->second)
            add(member, for_others, depth + 1);
        return;
    }
    static const Pattern shape(R"(^(\*\.)?(\[[^\]]+\]|[^:]+|[^\[\]]*:[^\[\]]*:[^\[\]]*)(?::(\d{1,5}))?$)");
    const auto url = Url::parse(text);
    const auto plain = url ? url->authority() : text;
    const auto parts = shape.find(plain);
    const auto port = parts.empty() ? 0 : parse_number(parts[3]).value_or(0);
    const auto place = parts.empty() || port > 65535 || (port == 0 && !parts[3].empty())
                           ? std::nullopt
                           : Destination::make(parts[2], static_cast<std::uint16_t>(port));
    if (!place)
        throw Error(fmt::format("`{}` does not name a host", text),
                    "write NAME, NAME:PORT, *.SUFFIX or @GROUP; or for a package, npm:NAME@VERSION");
    const bool is_suffix = !parts[1].empty();
    entries_.push_back({place->host, is_suffix, place->port, is_suffix ? for_others : decision});
}

std::vector<std::uint16_t> Policy::ports() const
{
    std::vector<std::uint16_t> all{80, 443};
    for (const auto& entry : entries_)
        if (entry.port != 0 && entry.decision != Decision::denied)
            all.push_back(entry.port);
    sort_unique(all);
    return all;
}

Policy::Decision Policy::decide(const Destination& destination) const
{
    auto best = Decision::unlisted;
    for (const auto& entry : entries_) {
        const bool host_matches = entry.is_suffix
                                      ? destination.host.ends_with("." + entry.host) && !destination.is_address()
                                      : destination.host == entry.host;
        const bool port_matches =
            entry.port != 0 ? entry.port == destination.port
                            : entry.decision == Decision::denied || destination.port == 80 || destination.port == 443;
        if (!host_matches || !port_matches)
            continue;
        if (entry.decision == Decision::denied)
            return Decision::denied;
        best = std::max(best, entry.decision);
    }
    return best;
}

} // namespace git_sandbox
