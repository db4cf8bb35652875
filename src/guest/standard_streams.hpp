#pragma once

#include "git_sandbox/network/multiplexer.hpp"

namespace git_sandbox::guest {

/// Puts our own standard streams, and so the command's, on the link. Each is opened on port 0, by its name.
class StandardStreams {
public:
    explicit StandardStreams(Multiplexer& link) : link_(link) {}

    /// `input` is "terminal", "pipe" or "none". False on a failure.
    bool open(std::string_view input);
    void resize(unsigned short rows, unsigned short columns) const;
    /// Lets go of our own ends. The output is under way until the host has written all of it.
    void close() const;
    bool is_under_way() const;

private:
    bool open_terminal();
    bool open_pipe(int fd, const char* name);

    Multiplexer& link_;
    std::vector<std::uint32_t> outputs_;
};

} // namespace git_sandbox::guest
