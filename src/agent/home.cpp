#include "git_sandbox/agent/home.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/secrets/copy_masked.hpp"

namespace git_sandbox {

namespace {

/// The other keys hold credentials, or name hooks and programs that are only on the host.
std::string chosen_settings(const Agent& agent, const fs::path& file, const std::string& bytes)
{
    const bool is_toml = file.extension() == ".toml";
    Json all;
    try {
        all = is_toml ? parse_toml(decode_text(bytes)) : parse_json(decode_text(bytes));
    } catch (const Error& failure) {
        throw Error(fmt::format("{}: {}", file.string(), failure.what()),
                    fmt::format("fix the file, or set agents.{}.settings_file = \"\"", agent.name));
    }
    auto chosen = Json::object();
    std::string toml;
    for (const auto& key : agent.settings_keys) {
        if (!all.contains(key))
            continue;
        chosen[key] = all[key];
        if (all[key].is_primitive())
            toml += fmt::format("{} = {}\n", key, all[key].dump());
    }
    return is_toml ? toml : format_json(chosen);
}

} // namespace

void hand_in_agent_files(const Agent& agent, const Scanner& scanner, const fs::path& inbox)
{
    if (!agent.prepare.empty())
        write_file(inbox / "prepare", agent.prepare);
    if (agent.config_folder.empty())
        return;
    const auto from = agent.host_config_folder();
    const auto to = inbox / "home" / agent.config_folder;
    fs::create_directories(to);
    for (const auto& name : agent.copy)
        copy_masked(from / name, to / name, scanner);
    if (const auto bytes = agent.settings_file.empty() ? std::nullopt : read_file(from / agent.settings_file);
        bytes && !trim(*bytes).empty())
        write_file(to / agent.settings_file, chosen_settings(agent, from / agent.settings_file, *bytes));
}

} // namespace git_sandbox
