#include "git_sandbox/git/object_id.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/encoding.hpp"

#include <fmt/format.h>

#include <cstring>

namespace git_sandbox {

namespace {

Digest with_header(std::string_view type, std::uint64_t size)
{
    Digest digest(Digest::Kind::sha1);
    digest.add(fmt::format("{} {}{}", type, size, '\0'));
    return digest;
}

ObjectId from_digest(Digest& digest)
{
    ObjectId id;
    std::memcpy(id.bytes.data(), digest.bytes().data(), id.bytes.size());
    return id;
}

constexpr auto hex_values = [] {
    std::array<unsigned char, 256> values{};
    values.fill(0xff);
    for (unsigned char value = 0; value < 16; ++value)
        values.at(static_cast<unsigned char>("0123456789abcdef"[value])) = value;
    return values;
}();

} // namespace

ObjectId ObjectId::from_hex(std::string_view hex)
{
    ObjectId id;
    if (hex.size() != 40)
        return {};
    for (std::size_t i = 0; i < id.bytes.size(); ++i) {
        const unsigned high = hex_values[static_cast<unsigned char>(hex[2 * i])];
        const unsigned low = hex_values[static_cast<unsigned char>(hex[(2 * i) + 1])];
        if ((high | low) > 15)
            return {};
        id.bytes[i] = static_cast<unsigned char>(high << 4U | low);
    }
    return id;
}

ObjectId ObjectId::of(std::string_view type, std::string_view content)
{
    return from_digest(with_header(type, content.size()).add(content));
}

ObjectId ObjectId::of_file(int fd, std::uint64_t size)
{
    return from_digest(with_header("blob", size).add_file(fd));
}

std::string ObjectId::hex() const
{
    return to_hex(raw());
}

} // namespace git_sandbox
