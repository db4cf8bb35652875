#pragma once

#include "git_sandbox/base/file_lock.hpp"
#include "git_sandbox/runtime/container.hpp"

namespace git_sandbox {

class PodWatch;

/// A container on a cluster: a Job with one pod. Each of the pod's containers ends by itself once the host is gone, and
/// the cluster then removes it all.
class ClusterJob final : public Container {
public:
    ClusterJob(Engine engine, std::string name) : engine_(std::move(engine)), name_(std::move(name)) {}

    /// No file is sent until the pod has been seen to have no way out.
    std::optional<Command> set_up(const ContainerSpec& spec, const Settings& settings, const Waiting& waiting) override;
    Command exec(const Strings& command, ContainerSpec::Input input) const override;
    void kill() const override;
    void remove() override;
    std::optional<Finding> why_it_ended() const override;
    std::optional<Command> serve_copy(const std::string& image, const std::string& volume) const override;

private:
    /// Throws an Error with kubectl's words.
    std::string ask(const Strings& arguments, const Json& input = {}) const;
    std::string selector() const;
    /// Null where there is none.
    Json read_pod() const;
    Command exec_in(const char* container, const Strings& command, ContainerSpec::Input input) const;
    void set_deadline(const Json& seconds) const;
    /// About the pod, or the Job where it has none; and whether it is of a quota. Throws an Error for any other
    /// refusal.
    std::pair<std::string, bool> latest_warning(const Json& pod) const;
    Json wait_for(PodWatch& watch, const Strings& containers, const Settings& settings, const Waiting& waiting);
    void require_no_way_out(const Json& pod, const Settings& settings, const Waiting& waiting) const;

    Engine engine_;
    std::string name_;
    /// Empty in another process than the one that set it up.
    std::string pod_name_;
    /// Shared by all of the user's pods that have a node.
    std::optional<FileLock> room_;
};

} // namespace git_sandbox
