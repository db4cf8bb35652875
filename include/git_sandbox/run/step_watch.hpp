#pragma once

#include "git_sandbox/review/step_taker.hpp"
#include "git_sandbox/runtime/session.hpp"
#include "git_sandbox/runtime/transfer.hpp"

#include <condition_variable>
#include <thread>

namespace git_sandbox {

/// Decides when a live run gets a step, and what it is labelled with; and counts what the model spends.
/// Nothing that goes wrong with a step reaches the agent: it is noted for the review.
class StepWatch {
public:
    /// Joins the launch, whose session must end first. The agent is null for `shell` and `run`.
    StepWatch(const Repository& repository, const RunInputs& inputs, const Run& run, const Agent* agent, TextMask mask,
              Launch& launch);
    StepWatch(const StepWatch&) = delete;
    StepWatch& operator=(const StepWatch&) = delete;

    ~StepWatch() { stop(); }

    /// Once the run has its first snapshot.
    void start();
    void stop();

private:
    using Clock = std::chrono::steady_clock;

    void follow(const ModelRequest& request, const SendToModel& send);
    /// True for a request of the user's own conversation.
    bool take_question(const ModelRequest& request);
    void take_step(Clock::time_point asked);
    void watch_for_quiet();
    void fetch_changes() const;
    /// Under the mutex, and saves the result.
    void change(const std::function<void(Progress&)>& edit);
    void attempt(const std::function<void(StepTaker&)>& job);

    const Repository& repository_;
    const RunInputs& inputs_;
    /// Its own, since a Run is for one thread.
    Run run_;
    Agent agent_;
    AgentWords words_;
    TextMask mask_;
    bool is_relayed_;
    bool takes_steps_ = false;
    /// Only on an engine that cannot see our files.
    std::unique_ptr<Container> container_;
    Transfer transfer_;

    std::mutex mutex_;
    Progress progress_;
    /// It is the label's from the next step on.
    std::optional<std::string> new_prompt_;
    std::set<std::string> seen_calls_;
    bool uses_tools_ = false;
    std::optional<Finding> reason_to_stop_;
    bool is_stopping_ = false;
    std::condition_variable woken_;

    std::mutex taking_;
    std::optional<StepTaker> taker_;
    Clock::time_point last_begun_;
    std::thread thread_;
};

} // namespace git_sandbox
