#include "git_sandbox/network/copy_wire.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

namespace git_sandbox::wire {

void Channel::wait_for(int fd, short events) const
{
    pollfd waiting{fd, events, 0};
    if (::poll(&waiting, 1, patience_ms) == 0)
        throw Broken("the sandbox does not answer");
}

void Channel::send(std::string_view bytes)
{
    while (!bytes.empty()) {
        auto count = ::send(output_, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
        if (count < 0 && errno == ENOTSOCK)
            count = ::write(output_, bytes.data(), bytes.size());
        if (count >= 0)
            bytes.remove_prefix(static_cast<std::size_t>(count));
        else if (errno == EAGAIN || errno == EINTR)
            wait_for(output_, POLLOUT);
        else
            throw Broken("the link to the sandbox is gone");
    }
}

void Channel::flush()
{
    send(outgoing_);
    outgoing_.clear();
}

void Channel::put_bytes(std::string_view bytes)
{
    if (outgoing_.size() + bytes.size() < buffer_size) {
        outgoing_ += bytes;
        return;
    }
    flush();
    send(bytes);
}

void Channel::put_text(std::string_view text)
{
    put(static_cast<std::uint32_t>(text.size()));
    put_bytes(text);
}

void Channel::put_texts(const std::vector<std::string>& texts)
{
    put(static_cast<std::uint32_t>(texts.size()));
    for (const auto& text : texts)
        put_text(text);
}

void Channel::put_item(std::string_view path, const Facts& facts)
{
    put_text(path);
    put(facts);
}

void Channel::put_file(int fd, std::uint64_t size)
{
    while (size > 0) {
        const auto start = outgoing_.size();
        const auto wanted = static_cast<std::size_t>(std::min<std::uint64_t>(size, buffer_size));
        outgoing_.resize(start + wanted);
        const auto count = ::read(fd, outgoing_.data() + start, wanted);
        const auto taken = count > 0 ? static_cast<std::size_t>(count) : wanted;
        outgoing_.resize(start + taken);
        size -= taken;
        put_bytes({});
    }
}

void Channel::get_bytes(std::uint64_t count, const std::function<void(std::string_view)>& take)
{
    while (count > 0) {
        if (unread_.empty()) {
            flush();
            wait_for(input_, POLLIN);
            const auto got = ::read(input_, incoming_.data(), incoming_.size());
            if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
                throw Broken("the link to the sandbox is gone");
            unread_ = {incoming_.data(), static_cast<std::size_t>(std::max<ssize_t>(got, 0))};
        }
        const auto piece = unread_.substr(0, static_cast<std::size_t>(std::min<std::uint64_t>(count, buffer_size)));
        unread_.remove_prefix(piece.size());
        count -= piece.size();
        take(piece);
    }
}

std::string Channel::get_text()
{
    const auto size = get<std::uint32_t>();
    if (size > longest_text)
        throw Broken("the sandbox has broken the protocol");
    std::string text;
    get_bytes(size, [&](std::string_view piece) { text += piece; });
    return text;
}

std::vector<std::string> Channel::get_texts()
{
    std::vector<std::string> texts;
    for (auto count = get<std::uint32_t>(); count > 0; --count)
        texts.push_back(get_text());
    return texts;
}

Item Channel::get_item()
{
    auto path = get_text();
    return {std::move(path), get<Facts>()};
}

bool Channel::has_input() const
{
    pollfd waiting{input_, POLLIN, 0};
    return !unread_.empty() || ::poll(&waiting, 1, 0) > 0;
}

} // namespace git_sandbox::wire
