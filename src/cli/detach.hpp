#pragma once

#include "command.hpp"

namespace git_sandbox {

/// Goes on in a new process with no terminal, and ends this one once the run has started or has been refused.
/// The agent's output goes to a file in the run's folder. Must be made before any thread is.
class Detached {
public:
    explicit Detached(Invocation& call);
    Detached(const Detached&) = delete;
    Detached& operator=(const Detached&) = delete;
    ~Detached();

    Process::Streams streams() const
    {
        return {agent_side_ ? agent_side_.get() : nothing_.get(), output_fd(), output_fd()};
    }

    /// For `wait`, which returns it once the process has done all, its tests and its decision too.
    static void leave_status(const Run& run, int status);
    static std::optional<int> wait_for_status(const Run& run);

private:
    int output_fd() const { return agent_side_ ? agent_side_.get() : output_.write_end.get(); }

    void leave_terminal(Invocation& call, unsigned id);
    void copy_output() const;

    Fd nothing_;
    /// Started from a terminal, the agent gets one too, so that `attach` finds it as it would be.
    Fd agent_side_;
    Fd our_side_;
    Pipe output_;
    Pipe started_;
    std::thread copier_;
    std::optional<FileLock> at_work_;
};

fs::path output_file(const Run& run);

} // namespace git_sandbox
