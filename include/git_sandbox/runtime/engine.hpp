#pragma once

#include "git_sandbox/base/process.hpp"
#include "git_sandbox/runtime/spec.hpp"

namespace git_sandbox {

/// Docker or Podman, driven through its command line. What it is like is asked once and kept.
struct Engine {
    /// "docker" or "podman".
    std::string program;
    bool is_podman = false;
    bool is_rootless = false;
    /// False for an engine in a VM or on another machine.
    bool shares_kernel = true;
    /// False where a bind mount would not show this machine's files. Known once an image has been prepared.
    bool sees_our_files = true;
    bool has_selinux = false;
    unsigned cpus = 1;
    /// Which of memory, cpus and pids it says that it can limit.
    Strings limits;
    /// Rootless Podman on cgroup v2 lists what the caller's own cgroup has, and its containers may get more.
    bool may_have_more_limits = false;
    std::string storage_folder;
    /// Its socket, where that is a file here.
    std::string socket;
    /// A runtime to use where the engine's own choice is known not to start.
    std::string default_runtime;
    /// Each image known to be there, with the Mirrors that it uses, and under "tools" the versions that it has.
    Json images = Json::object();

    /// Throws an Error where none is installed or none answers.
    static Engine find(const std::string& wanted);
    /// Keeps the facts, or drops them, for later commands.
    void remember(const std::string& wanted) const;
    static void forget(const std::string& wanted);

    /// The agent's ids. They are root's where only root's would own the user's files.
    std::pair<unsigned, unsigned> agent_ids() const;

    /// Where to put the temporary files that it must read.
    fs::path scratch_folder() const;

    Command command(const Strings& arguments) const;
    /// The usual keys to detach begin with Ctrl-P, which the agents use. Docker cannot do without any.
    std::string detach_keys_option() const;
    /// `run --rm`; or, for an engine that cannot see our files, `create` with no bind mounts.
    Command run_command(const ContainerSpec& spec) const;
    /// For short jobs of our own: no network, and no init.
    Output run_briefly(const std::string& image, const Strings& command_line, const std::vector<Mount>& mounts = {},
                       bool as_root = false) const;
    /// Throws an Error where the engine cannot say.
    bool has_container(const std::string& name) const;
    /// Returns once it is gone. Throws an Error where the engine cannot say so.
    void remove_container(const std::string& name) const;
    /// The runtime's flag, and the limits that Podman would otherwise try to raise.
    Strings build_options() const;
};

/// gVisor and Kata. Their limits are applied from outside, to the whole sandbox, and cannot be seen from within.
bool has_own_kernel(std::string_view runtime);

std::string new_container_name(std::string_view purpose);

} // namespace git_sandbox
