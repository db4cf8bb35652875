#pragma once

#include <array>
#include <string>
#include <string_view>

namespace git_sandbox {

/// A SHA-1 object name. All zeros stands for none.
struct ObjectId {
    std::array<unsigned char, 20> bytes{};

    /// None where the text is not 40 hex digits.
    static ObjectId from_hex(std::string_view hex);
    static ObjectId of(std::string_view type, std::string_view content);
    static ObjectId of_file(int fd, std::uint64_t size);

    std::string_view raw() const { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

    std::string hex() const;

    explicit operator bool() const { return *this != ObjectId{}; }

    auto operator<=>(const ObjectId&) const = default;
};

} // namespace git_sandbox
