#pragma once

#include "command.hpp"
#include "git_sandbox/config/batch_file.hpp"
#include "git_sandbox/run/run_agent.hpp"

namespace git_sandbox {

/// One run of several, in a process of its own, which goes on like a detached one where ours is killed.
/// It says how it stands through files.
class Attempt {
public:
    Attempt(const Task& its_task, fs::path folder) : task(&its_task), folder_(std::move(folder)) {}

    /// No other thread may be running. `input` is a file for the agent to read.
    void start(Invocation& call, RunRequest request, const fs::path& input);
    /// Reads its news.
    void update();
    /// The run is finished and kept, and no test is started.
    void stop() const;

    bool has_begun() const { return pid_ != 0; }

    bool is_active() const { return has_begun() && !status; }

    /// Of our own, such as "copying the work tree"; and why it failed.
    std::string step() const { return read_file(folder_ / "step").value_or(""); }

    std::string failure() const { return read_file(folder_ / "failure").value_or(""); }

    const Task* task;
    /// 0 until its command has started.
    unsigned id = 0;
    std::optional<int> status;

private:
    int carry_out(Invocation& call, RunRequest request, const fs::path& input) const;

    fs::path folder_;
    pid_t pid_ = 0;
};

} // namespace git_sandbox
