#include "git_sandbox/network/resumable_stream.hpp"

#include <fcntl.h>
#include <poll.h>

#include <array>
#include <cerrno>
#include <random>

namespace git_sandbox {

namespace {

// A frame is the sender's key, how many bytes it has delivered in all, the payload's length, and the payload.
// Each number has 8 bytes, big-endian.
constexpr std::size_t frame_start = 24;
constexpr std::size_t longest_piece = std::size_t{64} << 10U;
constexpr std::size_t most_unconfirmed = std::size_t{1} << 20U;
/// As a length.
constexpr std::uint64_t end_of_stream = UINT64_MAX;

void append_number(std::string& text, std::uint64_t number)
{
    for (unsigned shift = 64; shift > 0; shift -= 8)
        text += static_cast<char>(number >> (shift - 8));
}

std::uint64_t number_at(std::string_view bytes, std::size_t index)
{
    std::uint64_t number = 0;
    for (const unsigned char byte : bytes.substr(8 * index, 8))
        number = number << 8U | byte;
    return number;
}

/// False at the end, and on a failure.
bool read_onto(int fd, std::string& text)
{
    std::array<char, longest_piece> block;
    const auto count = ::read(fd, block.data(), block.size());
    if (count > 0)
        text.append(block.data(), static_cast<std::size_t>(count));
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

/// Takes off what it has written. False on a failure.
bool write_from(int fd, std::string& text)
{
    const auto count = ::write(fd, text.data(), text.size());
    if (count > 0)
        text.erase(0, static_cast<std::size_t>(count));
    return count >= 0 || errno == EAGAIN || errno == EINTR;
}

} // namespace

struct ResumableStream::Connection {
    std::string incoming;
    std::string outgoing;
    std::string undelivered;
    /// Known once the peer has said where it stands.
    std::optional<std::uint64_t> sent;
    std::optional<std::uint64_t> told;
    bool has_said_end = false;
    Clock::time_point last_spoken;
    Clock::time_point last_heard = Clock::now();
};

ResumableStream::ResumableStream(Fd local, Timing timing) : local_(std::move(local)), timing_(timing)
{
    std::random_device source;
    key_ = std::uniform_int_distribution<std::uint64_t>()(source);
}

void ResumableStream::prepare_frame(Connection& connection) const
{
    auto& sent = connection.sent;
    const auto piece = sent ? std::string_view(unconfirmed_).substr(*sent - confirmed_, longest_piece) : "";
    const bool ends = sent && is_local_done_ && unconfirmed_.empty();
    const bool is_due = connection.told != delivered_ || Clock::now() - connection.last_spoken > timing_.silence / 5;
    if (connection.has_said_end || (piece.empty() && !ends && !is_due))
        return;
    for (const std::uint64_t number : {key_, delivered_, ends ? end_of_stream : std::uint64_t{piece.size()}})
        append_number(connection.outgoing, number);
    connection.outgoing += piece;
    if (sent)
        *sent += piece.size();
    connection.told = delivered_;
    connection.has_said_end = ends;
    connection.last_spoken = Clock::now();
}

bool ResumableStream::take_frames(Connection& connection)
{
    for (auto& incoming = connection.incoming; incoming.size() >= frame_start;) {
        const auto key = number_at(incoming, 0);
        const auto received = number_at(incoming, 1);
        const auto length = number_at(incoming, 2);
        if (key != peers_key_.value_or(key) || received < confirmed_ ||
            received > connection.sent.value_or(confirmed_ + unconfirmed_.size()))
            return false;
        has_ended_ = length == end_of_stream;
        if (length > longest_piece || connection.undelivered.size() > most_unconfirmed + longest_piece)
            return false;
        if (incoming.size() < frame_start + length)
            break;
        peers_key_ = key;
        last_heard_ = connection.last_heard = Clock::now();
        unconfirmed_.erase(0, received - confirmed_);
        confirmed_ = received;
        connection.sent = connection.sent.value_or(received);
        connection.undelivered.append(incoming, frame_start, length);
        incoming.erase(0, frame_start + length);
    }
    return true;
}

void ResumableStream::deliver(Connection& connection)
{
    const auto waiting = connection.undelivered.size();
    if (!write_from(local_.get(), connection.undelivered))
        connection.undelivered.clear();
    delivered_ += waiting - connection.undelivered.size();
}

void ResumableStream::carry(int input, int output)
{
    for (const int fd : {input, output, local_.get()})
        ::fcntl(fd, F_SETFL, ::fcntl(fd, F_GETFL) | O_NONBLOCK);
    Connection connection;
    while (Clock::now() - connection.last_heard < timing_.silence) {
        if (connection.outgoing.empty())
            prepare_frame(connection);
        const bool has_room = !is_local_done_ && unconfirmed_.size() < most_unconfirmed;
        std::array<pollfd, 4> waiting{{{input, POLLIN, 0},
                                       {connection.outgoing.empty() ? -1 : output, POLLOUT, 0},
                                       {has_room ? local_.get() : -1, POLLIN, 0},
                                       {connection.undelivered.empty() ? -1 : local_.get(), POLLOUT, 0}}};
        ::poll(waiting.data(), waiting.size(), static_cast<int>(timing_.silence.count() / 10));
        if (waiting[2].revents != 0)
            is_local_done_ = !read_onto(local_.get(), unconfirmed_);
        if (waiting[3].revents != 0)
            deliver(connection);
        if (waiting[0].revents != 0 && (!read_onto(input, connection.incoming) || !take_frames(connection)))
            break;
        if (waiting[1].revents != 0 && !write_from(output, connection.outgoing))
            break;
    }
    has_ended_ |= connection.has_said_end;
}

} // namespace git_sandbox
