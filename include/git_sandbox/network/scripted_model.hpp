#pragma once

#include "git_sandbox/base/fd.hpp"
#include "git_sandbox/base/text.hpp"

#include <atomic>
#include <thread>

namespace git_sandbox {

/// A model on the host's loopback that has an agent run one shell command, and then ends the turn.
class ScriptedModel {
public:
    enum class Progress : unsigned char { none, was_asked, saw_result };
    static constexpr const char* last_words = "The trial is over.";

    /// The agent's tool for commands, and that tool's parameter. Only a request with the key is answered.
    ScriptedModel(std::string tool, std::string parameter, std::string key);
    ScriptedModel(const ScriptedModel&) = delete;
    ScriptedModel& operator=(const ScriptedModel&) = delete;
    ~ScriptedModel();

    std::string url() const;

    Progress progress() const { return progress_; }

private:
    void answer(int socket);

    std::string tool_;
    std::string parameter_;
    std::string key_;
    Fd listener_;
    unsigned calls_ = 0;
    std::atomic<Progress> progress_ = Progress::none;
    std::atomic<bool> stopping_ = false;
    std::thread thread_;
};

} // namespace git_sandbox
