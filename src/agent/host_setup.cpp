#include "git_sandbox/agent/host_setup.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/base/units.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

std::string value_of_option(const Strings& names, const Strings& arguments)
{
    for (auto word = arguments.begin(); word != arguments.end() && *word != "--"; ++word)
        if (has(names, cut(*word, "=").first))
            return contains(*word, "=")          ? std::string(cut(*word, "=").second)
                   : word + 1 != arguments.end() ? word[1]
                                                 : "";
    return {};
}

bool chooses_login(const Agent& agent, const Json& settings)
{
    const Pattern for_the_host(agent.host_only_env);
    for (const auto& variable : member(settings, "env").items())
        if (for_the_host.found_in(variable.key()))
            return true;
    const std::string provider(cut(agent.provider_setting, "=").first);
    Strings keys{agent.base_url_setting, provider, provider + "s"};
    for (const auto& kind : agent.logins)
        keys.push_back(kind.helper_setting);
    return std::ranges::any_of(keys, [&](const auto& key) { return settings.contains(key); });
}

void lay_over(Json& settings, const Json& layer)
{
    if (layer.is_object())
        settings.merge_patch(layer);
}

} // namespace

Json read_settings(const fs::path& file)
{
    const auto text = decode_text(read_file(file).value_or(""));
    try {
        return trim(text).empty() ? Json() : file.extension() == ".toml" ? parse_toml(text) : parse_json(text);
    } catch (const Error& failure) {
        throw Error(fmt::format("{}: {}", file.string(), failure.what()), "fix the file");
    }
}

Json value_at(const Json& document, const std::string& pointer)
{
    return pointer.starts_with('/') && document.contains(Json::json_pointer(pointer))
               ? document.at(Json::json_pointer(pointer))
               : Json();
}

HostSetup HostSetup::read(const Agent& agent, const Strings& arguments, const fs::path& work_tree)
{
    HostSetup setup{agent, arguments, work_tree};
    if (agent.settings_file.empty())
        return setup;
    lay_over(setup.own, read_settings(setup.file(agent.settings_file)));
    if (const auto profile = value_of_option(agent.profile_options, arguments);
        !profile.empty() && !contains(profile, "/")) {
        setup.profile_file = profile + "." + agent.settings_file;
        if (!fs::exists(setup.file(setup.profile_file)))
            throw Error(fmt::format("{} has no profile {}", agent.name, profile),
                        "it would be " + setup.file(setup.profile_file).string());
        lay_over(setup.own, read_settings(setup.file(setup.profile_file)));
    }
    if (chooses_login(agent, setup.own))
        setup.require_outside({setup.file(agent.settings_file), setup.file(setup.profile_file)},
                              fmt::format("the login in {}'s settings", agent.name));
    for (const auto& file : agent.settings_beneath)
        lay_over(setup.settings, read_settings(file));
    lay_over(setup.settings, setup.own);
    for (const auto& file : agent.settings_above)
        lay_over(setup.settings, read_settings(file));
    return setup;
}

fs::path HostSetup::file(const std::string& name) const
{
    // Claude Code keeps .claude.json beside its folder, unless that was moved.
    const auto beside = home_folder() / name;
    const bool is_beside =
        name.starts_with(agent.config_folder + ".") && environment(agent.config_variable).empty() && fs::exists(beside);
    return is_beside ? beside : agent.host_config_folder() / name;
}

std::string HostSetup::variable(const std::string& name) const
{
    const auto& set = member(member(settings, "env"), name);
    return set.is_null()     ? std::string(trim(environment(name)))
           : set.is_string() ? std::string(trim(set.get<std::string>()))
                             : set.dump();
}

std::string HostSetup::expand(std::string_view text) const
{
    static const Pattern reference(R"(\$\{(\w+)(?::-((?:[^{}]|\{[^{}]*\})*))?\})");
    const auto found = reference.find(text);
    if (found.empty())
        return std::string(text);
    const auto [before, after] = cut(text, found[0]);
    const auto value = variable(std::string(found[1]));
    return std::string(before) + (value.empty() ? expand(found[2]) : value) + expand(after);
}

bool HostSetup::holds(const std::string& condition) const
{
    if (const auto [pointer, wanted] = cut(condition, "="); !wanted.empty())
        return value_at(settings, std::string(pointer)) == std::string(wanted);
    return has(Strings{"1", "true", "yes", "on"}, lowercase(variable(condition)));
}

Strings HostSetup::headers_in(const Json& table) const
{
    Strings headers;
    const auto add = [&](const std::string& name, const std::string& prefix, const std::string& value) {
        if (!value.empty())
            headers.push_back(fmt::format("{}: {}{}", name, prefix, value));
    };
    for (const auto* key : {"headers", "http_headers"})
        for (const auto& [name, value] : member(table, key).items())
            add(name, "", expand(join(strings_of(value), "")));
    for (const auto& [name, source] : member(table, "env_http_headers").items())
        add(name, "", variable(join(strings_of(source), "")));
    add("Authorization", "Bearer ", variable(text_of(table, "bearer_token_env_var")));
    return headers;
}

fs::path HostSetup::path_in(std::string_view word) const
{
    static const Pattern shape(R"(^(?:[\w-]+=)?(?:(~)|\$\{?(\w+)\}?)?(/.*)$)");
    const auto found = shape.find(word);
    if (found.empty() || (!found[2].empty() && found[2] != "HOME" && found[2] != agent.config_variable))
        return {};
    const auto start = !found[1].empty() || found[2] == "HOME" ? home_folder()
                       : found[2].empty()                      ? fs::path()
                                                               : agent.host_config_folder();
    return fs::path(start.string() + std::string(found[3])).lexically_normal();
}

void HostSetup::require_outside(const Strings& words, const std::string& what) const
{
    for (const auto& word : words) {
        std::error_code unknown;
        const auto path = path_in(trim(word, ";&|()"));
        if (!path.empty() && !work_tree.empty() &&
            (relative_within(path, work_tree) || relative_within(fs::weakly_canonical(path, unknown), work_tree)))
            throw Error(fmt::format("{} depends on {}, which the agent can change", what, path.string()),
                        "move that out of the work tree");
    }
}

Strings HostSetup::host_command(const Strings& words, const std::string& what, const std::string& own_path) const
{
    for (const auto& word : words) {
        require_outside({word}, what);
        require_outside(shell_words(word), what);
    }
    const auto search_path = own_path.empty() ? environment("PATH") : own_path;
    Strings folders;
    for (const auto folder : split(search_path, ":"))
        if (folder.starts_with('/') && (work_tree.empty() || !relative_within(folder, work_tree)))
            folders.emplace_back(folder);
    Strings command{"/usr/bin/env", "PATH=" + join(folders, ":")};
    append(command, words);
    return command;
}

std::string HostSetup::keychain_item(const std::string& name) const
{
    if (name.empty() || !is_installed("security"))
        return {};
    const auto moved = environment(agent.config_variable);
    const auto item = replace_all(name, "{moved}", moved.empty() ? "" : "-" + sha256_hex(moved).substr(0, 8));
    return capture({{"security", "find-generic-password", "-s", item, "-w"}}).out;
}

Output run_on_host(Command command, const CaptureOptions& options)
{
    const TempFolder empty(cache_folder());
    command.folder = empty.path();
    auto bounded = options;
    bounded.timeout = std::chrono::seconds(60);
    return capture(command, bounded);
}

std::string Helper::output(Age age)
{
    // As long as both agents keep it.
    constexpr std::int64_t lifetime_seconds = 300;
    const std::scoped_lock lock(mutex_);
    if (age == Age::recent && unix_time() - made_at_ < lifetime_seconds)
        return output_;
    const auto answer = run_on_host({command_});
    // The agent may be shown this, so it has neither the command nor its words.
    if (answer.status != 0 || trim(answer.out).empty())
        throw Error(
            fmt::format("the command that gives the credential printed none, and exited with {}", answer.status),
            "run it by hand to see why");
    made_at_ = unix_time();
    return output_ = trim(answer.out);
}

} // namespace git_sandbox
