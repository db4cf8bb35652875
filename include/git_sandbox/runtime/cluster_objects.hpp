#pragma once

#include "git_sandbox/base/finding.hpp"
#include "git_sandbox/runtime/spec.hpp"

namespace git_sandbox {

// What a run asks of a cluster, and what the cluster's answers mean. None of it calls one.

/// A pod's containers. The first is sent the files. The second holds them for the host whatever becomes of the third.
inline constexpr const char* receiver_name = "receive";
inline constexpr const char* keeper_name = "files";
inline constexpr const char* agent_container_name = "agent";
/// Where the first has the files.
inline constexpr const char* stage_path = "/stage";
/// In the inbox: the command and the secret variables, which all who can read the Job would see there.
inline constexpr const char* launch_script_name = "launch";
inline constexpr const char* name_label = "git-sandbox/name";
/// Until its pod runs, the Job has a deadline that is moved on and on, so that it goes soon after a host that crashed.
inline constexpr std::chrono::seconds job_lease(90);

/// The command's first two words are init and its carrier.
Json job_for(const ContainerSpec& spec, unsigned user);
std::string launch_script_for(const ContainerSpec& spec);
/// It is the pod's, so that it goes only after that has.
Json network_policy_for(const ContainerSpec& spec, const Json& pod);

/// Policies add up. These are the names of those in a list that may let the pod out.
Strings policies_that_open(const Json& policies, const Json& pod);
/// What an admission webhook has added that leads out of the sandbox. Empty where the pod is as safe as it was asked
/// for.
std::string unwanted_additions(const Json& pod);

/// "waiting", "running" or "terminated", with its details. Null before the kubelet has said.
const Json& state_of(const Json& pod, std::string_view container);
/// The scheduler's words, where it has found no node.
std::optional<std::string> why_unscheduled(const Json& pod);
/// Why waiting is of no use. Nothing for a pod that may yet start, or whose agent runs. Null is one that is gone.
std::optional<Finding> why_pod_ended(const Json& pod);

} // namespace git_sandbox
