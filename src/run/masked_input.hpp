#pragma once

#include "git_sandbox/base/process.hpp"

#include <atomic>
#include <functional>
#include <thread>

namespace git_sandbox {

/// Passes our standard input on with its secrets masked. An editor that starts a launcher attaches what is selected to
/// each prompt, and that may be a line of `.env`.
class MaskedInput {
public:
    using Mask = std::function<std::string(std::string_view)>;

    explicit MaskedInput(Mask mask);
    MaskedInput(const MaskedInput&) = delete;
    MaskedInput& operator=(const MaskedInput&) = delete;
    ~MaskedInput();

    /// What the agent reads.
    int fd() const { return pipe_.read_end.get(); }

private:
    Pipe pipe_;
    std::atomic<bool> is_stopping_ = false;
    std::thread thread_;
};

} // namespace git_sandbox
