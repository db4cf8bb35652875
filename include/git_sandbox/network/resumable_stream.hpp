#pragma once

#include "git_sandbox/base/fd.hpp"

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace git_sandbox {

/// Joins a local socket to its twin at the peer, over connections that may break. Each byte arrives once and in order.
/// The container's init is built from this file too, so it uses the standard library alone.
class ResumableStream {
public:
    struct Timing {
        /// A connection that brings nothing for this long is taken for broken.
        std::chrono::milliseconds silence;
        /// A peer that is not heard from for this long is taken for gone.
        std::chrono::milliseconds patience;
    };

    static constexpr Timing usual{std::chrono::seconds(15), std::chrono::seconds(60)};

    explicit ResumableStream(Fd local, Timing timing = usual);

    /// Returns when this connection breaks, or the stream is over. Only the peer of the first one is ever served.
    void carry(int input, int output);

    bool is_over() const { return has_ended_ || Clock::now() - last_heard_ > timing_.patience; }

    bool has_met_peer() const { return peers_key_.has_value(); }

private:
    using Clock = std::chrono::steady_clock;
    struct Connection;

    void prepare_frame(Connection& connection) const;
    /// False where the connection is of no more use.
    bool take_frames(Connection& connection);
    void deliver(Connection& connection);

    Fd local_;
    Timing timing_;
    std::uint64_t key_;
    std::optional<std::uint64_t> peers_key_;
    /// What the peer has not confirmed yet, and how much came before that.
    std::string unconfirmed_;
    std::uint64_t confirmed_ = 0;
    std::uint64_t delivered_ = 0;
    bool is_local_done_ = false;
    bool has_ended_ = false;
    Clock::time_point last_heard_ = Clock::now();
};

} // namespace git_sandbox
