#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

/// How the host and the container talk about the agent's copy. The host asks, and src/guest/copy_server.cpp answers.
/// The container's init is built from this file too, so it uses the standard library alone.
namespace git_sandbox::wire {

/// CopyLink has a method for each, which says what it does.
enum class Request : std::uint8_t { open, know, list, below, get, put, run, clone };

/// An answer starts with one of the first two. The third comes unasked, between answers.
enum class Reply : std::uint8_t { done, failed, changed };

/// Linux's values, whatever the host is.
inline constexpr std::uint32_t type_bits = 0170000;
inline constexpr std::uint32_t file_type = 0100000;
inline constexpr std::uint32_t folder_type = 0040000;
inline constexpr std::uint32_t symlink_type = 0120000;

struct Facts {
    enum Flag : std::uint8_t {
        /// A folder whose contents are not listed.
        closed = 1,
        /// Its `.gitignore` ignores all that it holds, as that of a virtual environment does.
        ignores_itself = 2,
        unreadable = 4,
        /// For `put`: it lies in a closed folder.
        unlisted = 8,
        /// In the answer to `put`: it was not written.
        refused = 16,
    };

    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t ctime_ns = 0;
    std::int64_t mtime_ns = 0;
    /// 0 where there is nothing.
    std::uint32_t mode = 0;
    std::uint32_t flags = 0;

    bool is(std::uint32_t type) const { return (mode & type_bits) == type; }

    bool has(Flag flag) const { return (flags & flag) != 0; }

    bool has_content() const { return is(file_type) || is(symlink_type); }
};

/// The path starts at the work tree. One beside that starts with "../".
struct Item {
    std::string path;
    Facts facts;
};

class Broken : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Both ends of a conversation, buffered. What is written is sent before anything is read. Throws Broken.
class Channel {
public:
    Channel(int input, int output) : input_(input), output_(output), incoming_(buffer_size) {}

    template <typename Plain>
    void put(const Plain& value)
    {
        put_bytes({reinterpret_cast<const char*>(&value), sizeof value});
    }

    void put_bytes(std::string_view bytes);
    void put_text(std::string_view text);
    void put_texts(const std::vector<std::string>& texts);
    /// One with no path ends a list.
    void put_item(std::string_view path, const Facts& facts);
    /// Exactly so many bytes of the file, with zeros for what it lacks.
    void put_file(int fd, std::uint64_t size);
    void flush();

    template <typename Plain>
    Plain get()
    {
        Plain value{};
        auto* next = reinterpret_cast<char*>(&value);
        get_bytes(sizeof value, [&](std::string_view piece) { next += piece.copy(next, piece.size()); });
        return value;
    }

    void get_bytes(std::uint64_t count, const std::function<void(std::string_view)>& take);
    /// Of at most `longest_text` bytes.
    std::string get_text();
    std::vector<std::string> get_texts();
    Item get_item();

    /// Without waiting.
    bool has_input() const;

    static constexpr std::size_t longest_text = std::size_t{64} << 10U;
    /// How long the peer may stall. Negative for ever.
    int patience_ms = -1;

private:
    static constexpr std::size_t buffer_size = std::size_t{256} << 10U;

    void send(std::string_view bytes);
    void wait_for(int fd, short events) const;

    int input_;
    int output_;
    std::vector<char> incoming_;
    std::string_view unread_;
    std::string outgoing_;
};

} // namespace git_sandbox::wire
