#pragma once

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/workflow/sandbox.hpp"

namespace git_sandbox {

struct LaunchResult {
    int exit_code = 0;
    /// Limits that were hit, and why it was stopped.
    Strings notes;
    std::vector<HostTraffic> network;
    /// As observed from inside.
    std::map<std::string, std::uint64_t> limits;
    std::map<std::string, std::uint64_t> usage;
};

struct Launch {
    ContainerSpec spec;
    fs::path inbox;
    Process::Streams streams;
    /// Hosts to allow and to deny, beyond the settings'.
    Strings allowed_hosts;
    Strings denied_hosts;
    /// The user adds hosts here during the run, one a line.
    fs::path live_allow_file;
    std::optional<KeyRelay> key_relay;
    /// Whether network.publish applies.
    bool publishes_ports = false;
    /// For a helper that runs beside the agent, and leaves our signals to the agent's own launch.
    bool is_in_background = false;
    /// Asked many times a second. An answer other than "" stops the container, and is the reason.
    std::function<std::string()> reason_to_stop;
    /// The same, where it must not have another moment.
    std::function<std::string()> reason_to_kill;
    /// Short work that is done while the engine sets the container up. If it fails, the command never starts.
    std::function<void()> while_engine_starts;
    /// The limits have been seen to hold, and the command is about to start.
    std::function<void()> on_start;
    /// Names a step that can take long.
    std::function<void(std::string_view)> on_step;
    /// The command has ended, and no process of the container is left. The engine may still be removing it.
    std::function<void(const LaunchResult&)> on_end;
};

/// Thrown where the command never started, so that nothing can have changed.
class NotStarted : public Error {
public:
    using Error::Error;
};

/// The engine's command line for a launch.
Command launch_command(const Sandbox& sandbox, const Launch& launch);

/// Runs the container to its end and serves its network meanwhile. It is gone when this returns.
LaunchResult run_container(const Sandbox& sandbox, const Launch& launch);

} // namespace git_sandbox
