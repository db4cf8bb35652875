#pragma once

#include "git_sandbox/agent/login.hpp"
#include "git_sandbox/runtime/session.hpp"

namespace git_sandbox {

/// Throws an Error where the agent would have no way to log in.
std::optional<Login> require_login(const Settings& settings, const HostSetup& setup);

/// Gives the launch its way to the model: the key relay, or the login itself where the user has turned the relay off.
/// Returns the arguments that point the agent there, and tells the user which it is.
Strings connect_to_model(const Backend& backend, const Agent& agent, const std::optional<Login>& login, Launch& launch,
                         User& user);

/// Runs the agent's own login in a container with no work tree. Returns its exit status.
int log_in(const Backend& backend, const Agent& agent);

/// Adds NAME=VALUE pairs, with {base_url} filled in.
void add_variables(const Strings& pairs, ContainerSpec& spec, const std::string& base_url = {});

/// Adds to a JSON or TOML file that this container alone has, read-only.
void add_settings(Launch& launch, const fs::path& file, const Json& settings);

ContainerSpec::Input input_for_our_streams();

} // namespace git_sandbox
