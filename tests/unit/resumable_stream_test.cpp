#include "git_sandbox/base/files.hpp"
#include "git_sandbox/network/resumable_stream.hpp"
#include "git_sandbox/network/sockets.hpp"
#include "test.hpp"

#include <future>

using namespace git_sandbox;
using namespace std::chrono_literals;

namespace {

struct End {
    explicit End(ResumableStream::Timing timing = ResumableStream::usual)
    {
        auto [ours, theirs] = socket_pair();
        socket = std::move(ours);
        stream.emplace(std::move(theirs), timing);
    }

    Fd socket;
    std::optional<ResumableStream> stream;
};

/// One connection, which loses all that is under way once so many bytes have crossed it.
void connect(End& one, End& other, std::size_t budget)
{
    std::array<Fd, 2> wire;
    std::vector<std::future<void>> sides;
    for (auto* end : {&one, &other}) {
        auto [near, far] = socket_pair();
        wire.at(sides.size()) = std::move(far);
        sides.push_back(std::async(std::launch::async, [end, socket = std::move(near)]() mutable {
            end->stream.value().carry(socket.get(), socket.get());
            socket.reset();
        }));
    }
    for (std::size_t from = 0; budget > 0; from = 1 - from) {
        if (!wait_to_read(wire.at(from).get(), 1))
            continue;
        const auto block = receive_some(wire.at(from).get()).substr(0, budget);
        budget = !block.empty() && send_all(wire.at(1 - from).get(), block) ? budget - block.size() : 0;
    }
    wire = {};
}

} // namespace

TEST_CASE("each byte arrives once and in order, wherever the connections break")
{
    for (std::uint64_t seed = 0; seed < case_count(5); ++seed) {
        CAPTURE(seed);
        Dice dice(seed);
        std::string text(1'500'000, '\0');
        std::ranges::generate(text, [&] { return static_cast<char>(dice.below(256)); });
        End host;
        End guest;
        [[maybe_unused]] const auto echo = std::async(std::launch::async, [&] {
            for (std::string block; !(block = receive_some(guest.socket.get())).empty();)
                send_all(guest.socket.get(), block);
        });
        [[maybe_unused]] const auto writer = std::async(std::launch::async, [&] { send_all(host.socket.get(), text); });
        auto echoed = std::async(std::launch::async, [&] {
            std::string back(text.size(), '\0');
            read_up_to(host.socket.get(), back.data(), back.size());
            ::shutdown(host.socket.get(), SHUT_RDWR);
            return back;
        });
        int connections = 0;
        for (; !host.stream.value().is_over(); ++connections)
            connect(host, guest, 1 + dice.below(dice.below(2) == 0 ? 100 : 600'000));
        guest.stream.reset();
        CHECK((echoed.get() == text));
        CHECK(connections > 3);
    }
}

TEST_CASE("a stream serves no other peer than its first, and ends when that one stays away")
{
    End guest({50ms, 300ms});
    End host;
    End intruder;
    send_all(host.socket.get(), "go");
    while (receive_some(guest.socket.get(), 0) != "go")
        connect(host, guest, 150);

    send_all(intruder.socket.get(), "stay for ever");
    for (int tries = 0; tries < 100 && !guest.stream.value().is_over(); ++tries) {
        connect(intruder, guest, 1000);
        REQUIRE(receive_some(guest.socket.get(), 20).empty());
    }
    CHECK(guest.stream.value().is_over());
}

TEST_CASE("a connection that goes silent counts as broken")
{
    End host({50ms, 60s});
    const auto [near, far] = socket_pair();
    host.stream.value().carry(near.get(), near.get());
    CHECK_FALSE(host.stream.value().is_over());
}
