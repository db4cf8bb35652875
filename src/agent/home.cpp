#include "git_sandbox/agent/home.hpp"

#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/secrets/mask.hpp"

namespace git_sandbox {

namespace {

constexpr std::uint64_t largest_file = std::uint64_t{4} << 20U;

void copy_masked(const fs::path& from, const fs::path& to, const Scanner& scanner, int depth)
{
    // Symlinks are followed, since dotfiles are often linked in, so a loop needs an end.
    std::error_code missing;
    if (fs::is_directory(from, missing) && depth < 8 && from.filename() != ".git" &&
        from.filename() != "node_modules") {
        for (const auto& inner : fs::directory_iterator(from))
            copy_masked(inner.path(), to / inner.path().filename(), scanner, depth + 1);
    } else if (fs::is_regular_file(from, missing) && fs::file_size(from) <= largest_file) {
        const auto content = read_file(from).value_or("");
        write_file(to, make_mask(content, scanner.scan_bytes(from.filename().string(), content)),
                   static_cast<mode_t>(fs::status(from).permissions() & fs::perms::owner_all) | 0600U);
    }
}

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
        copy_masked(from / name, to / name, scanner, 0);
    if (const auto bytes = agent.settings_file.empty() ? std::nullopt : read_file(from / agent.settings_file);
        bytes && !trim(*bytes).empty())
        write_file(to / agent.settings_file, chosen_settings(agent, from / agent.settings_file, *bytes));
}

} // namespace git_sandbox
