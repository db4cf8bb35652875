#include "git_sandbox/config/agent.hpp"

#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/pattern.hpp"

namespace git_sandbox {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LoginKind, variable, file, keychain, token, expires_ms, account,
                                                renewable, upstream, header, account_header, inside, inside_unrelayed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Agent, package, version, preinstalled, command, yolo, api_arguments,
                                                env, api_env, hosts, api_paths, base_url, base_url_variable,
                                                config_folder, config_variable, instructions, resume,
                                                conversation_header, resume_by_id, resume_keeps, resume_after,
                                                branch_off, copy, settings_file, settings_keys, prepare,
                                                own_login_variables, login_command, refresh_command, refresh_input,
                                                refresh_done, logins)

Agent Agent::from_table(const std::string& name, const Json& table)
{
    // The name goes into image tags and volume names.
    if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
        throw Error(fmt::format("`{}` cannot name an agent", name), "use lower-case letters, digits and hyphens");
    Agent agent;
    try {
        table.get_to(agent);
    } catch (const Json::exception& failure) {
        throw Error(fmt::format("agents.{}: {}", name, cut(failure.what(), "] ").second));
    }
    agent.name = name;
    if (agent.command.empty())
        agent.command = {name};
    if (agent.version.empty())
        agent.version = "latest";
    return agent;
}

fs::path Agent::host_config_folder() const
{
    const auto moved = environment(config_variable);
    return moved.empty() ? home_folder() / config_folder : fs::path(moved);
}

} // namespace git_sandbox
