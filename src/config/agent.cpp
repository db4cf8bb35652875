#include "git_sandbox/config/agent.hpp"

#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"

namespace git_sandbox {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LoginKind, name, when, only_with, variable, declined_in, helper_setting,
                                                helper, file, keychain, token, expires_ms, account, unless, facts,
                                                renewable, upstream, upstream_is_fixed, header, account_header, inside,
                                                inside_unrelayed, service, api_settings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ModelService, name, base_url_variable, api_paths, api_env,
                                                upstream_fixes)

// The library's macros take 63 names at most.
#define READ_KEYS(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(READ_KEY, __VA_ARGS__))
#define READ_KEY(key) agent.key = table.value(#key, agent.key);

static void from_json(const Json& table, Agent& agent)
{
    READ_KEYS(package, version, command, own_options, yolo, yolo_aliases, yolo_for_extensions, yolo_unless,
              api_arguments, env, api_env, passed_env, sandbox_file, sandbox_settings, api_settings, hosts, open_hosts,
              start_hosts, api_paths, search_paths, base_url, base_url_variable, base_url_setting, headers_variable,
              provider_setting, config_folder, config_variable, instructions, resume, conversation_header, resume_by_id,
              resume_keeps, resume_after, branch_off);
    READ_KEYS(copy, settings_file, settings_keys, settings_beneath, settings_above, profile_options, extension_keys,
              extension_files, extension_folders, host_only_env, status_item, conversations, conversation_values,
              mcp_sources, mcp_file, mcp_key, mcp_arguments, mcp_logins, mcp_keychain, mcp_refresh_command, prepare);
    READ_KEYS(acp_package, acp_command, acp_env, acp_yolo_env, acp_yolo_settings, folder_options, file_options,
              with_options);
    READ_KEYS(policy_files, policy_url, policy_folders, policy_for_host, policy_bans_yolo, policy_mcp_file);
    READ_KEYS(own_login_variables, own_login_settings, login_command, refresh_command, refresh_input, refresh_done,
              trial, trial_tool, logins, services, subagent_header, not_typed, side_request, unattended, vendor_env,
              vendor_headers);
}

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
    // An empty expression would match every text.
    for (auto* expression : {&agent.not_typed, &agent.side_request, &agent.host_only_env})
        if (expression->empty())
            *expression = "^$";
    return agent;
}

Agent Agent::for_editor() const
{
    if (acp_command.empty())
        throw Error(name + " has no adapter for the Agent Client Protocol",
                    fmt::format("set agents.{}.acp_command", name));
    auto adapted = *this;
    adapted.speaks_acp = true;
    // An adapter keeps track of the mode by itself, so that the editor can change it.
    if (!acp_yolo_env.empty() || !acp_yolo_settings.empty())
        adapted.yolo.clear();
    return adapted;
}

fs::path Agent::host_config_folder() const
{
    const auto moved = environment(config_variable);
    return moved.empty() ? home_folder() / config_folder : fs::path(moved);
}

} // namespace git_sandbox
