#include "plausibility.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <array>

namespace git_sandbox {

namespace {

std::uint32_t crc32_of(std::string_view text)
{
    return static_cast<std::uint32_t>(
        ::crc32(0, reinterpret_cast<const Bytef*>(text.data()), static_cast<uInt>(text.size())));
}

/// GitHub and npm: after the prefix come 30 random characters, then their CRC-32 in six base-62 digits.
bool ends_with_crc32_in_base62(std::string_view token)
{
    constexpr std::string_view digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    const auto body = cut(token, "_").second;
    std::uint64_t stated = 0;
    for (const char digit : body.substr(30))
        stated = (stated * 62) + digits.find(digit);
    return stated == crc32_of(body.substr(0, 30));
}

/// Grafana: the CRC-32 of all before the last underscore, least significant byte first.
bool ends_with_crc32_in_hex(std::string_view token)
{
    const auto sum = crc32_of(token.substr(0, token.rfind('_')));
    return token.ends_with(
        fmt::format("_{:02x}{:02x}{:02x}{:02x}", sum & 255U, sum >> 8U & 255U, sum >> 16U & 255U, sum >> 24U));
}

/// BIP 173.
bool is_bech32(std::string_view token)
{
    constexpr std::array<std::uint32_t, 5> generator{0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3};
    std::uint32_t sum = 1;
    const auto add = [&](std::size_t value) {
        const auto top = sum >> 25U;
        sum = (sum & 0x1ffffffU) << 5U ^ static_cast<std::uint32_t>(value);
        for (std::size_t bit = 0; bit < generator.size(); ++bit)
            sum ^= (top >> bit & 1U) != 0 ? generator.at(bit) : 0;
    };
    const auto lower = lowercase(token);
    const auto label = lower.substr(0, lower.rfind('1'));
    for (const unsigned char letter : label)
        add(letter >> 5U);
    add(0);
    for (const unsigned char letter : label)
        add(letter & 31U);
    for (const char letter : lower.substr(label.size() + 1))
        add(std::string_view("qpzry9x8gf2tvdw0s3jn54khce6mua7l").find(letter));
    return sum == 1;
}

} // namespace

bool has_valid_checksum(std::string_view kind, std::string_view token)
{
    if (kind == "crc32-base62")
        return ends_with_crc32_in_base62(token);
    if (kind == "crc32-hex")
        return ends_with_crc32_in_hex(token);
    return kind != "bech32" || is_bech32(token);
}

} // namespace git_sandbox
