#pragma once

#include "git_sandbox/base/error.hpp"

#include <type_traits>

namespace git_sandbox {

/// Our large tables, which are too slow to keep as JSON. Numbers are in the machine's byte order.
class BinaryWriter {
public:
    template <typename Plain>
    void put(const Plain& value)
    {
        static_assert(std::has_unique_object_representations_v<Plain>, "padding would be written");
        bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    }

    void put_count(std::size_t count) { put(static_cast<std::uint32_t>(count)); }

    void put_text(std::string_view text)
    {
        put_count(text.size());
        bytes_ += text;
    }

    void reserve(std::size_t size) { bytes_.reserve(size); }

    std::string take() && { return std::move(bytes_); }

private:
    std::string bytes_;
};

class BinaryReader {
public:
    explicit BinaryReader(std::string_view bytes) : rest_(bytes) {}

    template <typename Plain>
    void get(Plain& value)
    {
        take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    }

    std::size_t get_count()
    {
        std::uint32_t count = 0;
        get(count);
        return require(count);
    }

    std::string_view get_text() { return take(get_count()); }

private:
    std::size_t require(std::size_t size) const
    {
        if (size > rest_.size())
            throw Error("a stored file is cut short");
        return size;
    }

    std::string_view take(std::size_t size)
    {
        const auto bytes = rest_.substr(0, require(size));
        rest_.remove_prefix(size);
        return bytes;
    }

    std::string_view rest_;
};

} // namespace git_sandbox
