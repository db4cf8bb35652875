#pragma once

#include "git_sandbox/audit/release.hpp"
#include "git_sandbox/config/settings.hpp"

namespace git_sandbox {

/// Where a connection is going. The host is normalised: lower case, no final dot, and an address in its one usual form.
struct Destination {
    std::string host;
    std::uint16_t port = 0;

    /// Nothing where the text can name no host.
    static std::optional<Destination> make(std::string_view host, std::uint16_t port);
    bool is_address() const;
    std::string text() const;
    bool operator==(const Destination&) const = default;
};

/// True for loopback, private, link-local and other addresses that are not on the open internet.
bool is_internal_address(const std::string& address);

/// Decides by name alone. It never resolves or connects.
class Policy {
public:
    enum class Decision : unsigned char {
        unlisted,
        denied,
        /// As the next two, for downloads only.
        readable,
        readable_anywhere,
        /// Allowed, so long as it is not an internal address.
        allowed,
        /// The user named this very host, so it may be one.
        allowed_anywhere,
    };
    enum class Author : unsigned char { user, other };

    explicit Policy(std::map<std::string, Strings> groups) : groups_(std::move(groups)) {}

    /// NAME, *.SUFFIX, either with :PORT, a URL, or @GROUP, each also after the read-only mark; or a package, as
    /// npm:NAME@VERSION. Throws an Error for anything else.
    void allow(const std::string& entry, Author author);

    void deny(const std::string& entry) { add(entry, Decision::denied); }

    Decision decide(const Destination& destination) const;
    bool lets_through(const Release& release) const;
    /// Each port on which some host is allowed.
    std::vector<std::uint16_t> ports() const;

private:
    struct Entry {
        std::string host;
        bool is_suffix = false;
        /// 0 is 80 and 443 in an allow entry, and every port in a deny entry.
        std::uint16_t port = 0;
        Decision decision{};
    };

    void add(const std::string& entry, Decision decision, int depth = 0);

    std::map<std::string, Strings> groups_;
    std::vector<Entry> entries_;
    Strings releases_;
};

} // namespace git_sandbox
