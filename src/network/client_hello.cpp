#include "git_sandbox/network/client_hello.hpp"

namespace git_sandbox {

namespace {

/// Reads TLS's length-prefixed fields (RFC 8446, section 3). After a read past the end, every field is empty.
class Fields {
public:
    explicit Fields(std::string_view bytes) : rest_(bytes) {}

    bool is_cut_short() const { return is_cut_short_; }

    bool at_end() const { return rest_.empty(); }

    std::string_view bytes(std::size_t count)
    {
        is_cut_short_ |= count > rest_.size();
        const auto taken = is_cut_short_ ? std::string_view() : rest_.substr(0, count);
        rest_ = is_cut_short_ ? std::string_view() : rest_.substr(count);
        return taken;
    }

    std::size_t number(std::size_t width)
    {
        std::size_t value = 0;
        for (const unsigned char byte : bytes(width))
            value = value << 8U | byte;
        return value;
    }

    std::string_view vector(std::size_t length_width) { return bytes(number(length_width)); }

private:
    std::string_view rest_;
    bool is_cut_short_ = false;
};

ClientHello parse_body(std::string_view body)
{
    constexpr std::size_t version_and_random = 34;
    Fields hello(body);
    hello.bytes(version_and_random);
    for (const std::size_t width : {1, 2, 1})
        hello.vector(width); // session, cipher suites, compression
    Fields extensions(hello.at_end() ? "" : hello.vector(2));
    ClientHello result{ClientHello::State::complete};
    int names = 0;
    while (!extensions.at_end()) {
        const bool is_server_name = extensions.number(2) == 0;
        const auto data = extensions.vector(2);
        for (Fields list(is_server_name ? Fields(data).vector(2) : ""); !list.at_end(); ++names) {
            list.number(1);
            result.server_name = list.vector(2);
        }
    }
    // With two names, the server might read the other one.
    return hello.is_cut_short() || extensions.is_cut_short() || names > 1 ? ClientHello{ClientHello::State::malformed}
                                                                          : result;
}

} // namespace

ClientHello ClientHello::parse(std::string_view bytes)
{
    constexpr char handshake_record = 22;
    constexpr std::size_t largest = std::size_t{64} << 10U;
    if (!bytes.empty() && bytes.front() != handshake_record)
        return {State::not_tls};
    std::string handshake;
    for (Fields records(bytes); !records.at_end();) {
        if (records.bytes(1).front() != handshake_record)
            return {State::malformed};
        records.bytes(2);
        handshake += records.vector(2);
        Fields message(handshake);
        const auto type = message.number(1);
        const auto body = message.vector(3);
        if (!message.is_cut_short())
            return type == 1 ? parse_body(body) : ClientHello{State::malformed};
    }
    return {bytes.size() > largest ? State::malformed : State::incomplete};
}

} // namespace git_sandbox
