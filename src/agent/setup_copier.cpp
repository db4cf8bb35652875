#include "git_sandbox/agent/setup_copier.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/paths.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/secrets/copy_masked.hpp"
#include "git_sandbox/secrets/mask.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

/// The sandbox has its own, or can get it, wherever the host's is installed.
bool is_interpreter(std::string_view word)
{
    static const Pattern program(R"(^/.*/(?:(?:ba|z)?sh|node|npx|bunx?|deno|python[\d.]*|uvx?|ruby|perl|jq)$)");
    return program.found_in(word) && !contains(word, "venv/");
}

/// The words of a shell command, but for where its output goes.
Strings words_to_check(std::string_view command)
{
    Strings words;
    bool is_target = false;
    for (const auto& word : shell_words(command)) {
        if (!std::exchange(is_target, word.ends_with('>')) && !contains(word, ">"))
            words.emplace_back(trim(word, ";&|()"));
    }
    return words;
}

} // namespace

SetupCopier::SetupCopier(const HostSetup& setup, const Scanner& scanner, Launch& launch, User& user)
    : setup_(setup), scanner_(scanner), launch_(launch), user_(user),
      from_((setup.agent.host_config_folder() / "").lexically_normal().parent_path()),
      to_(launch.inbox / "home" / setup.agent.config_folder)
{
    fs::create_directories(to_);
}

std::string SetupCopier::relocated(std::string_view text) const
{
    return replace_all(text, from_.string() + "/", fmt::format("{}/{}/", agent_home, setup_.agent.config_folder));
}

/// These values are where people keep their keys, so more is masked than a scan could be sure of.
std::string SetupCopier::masked_value(const std::string& name, const std::string& value) const
{
    static const Pattern secret_name(
        R"((?i)(?:key|token|secret|pass(?:word|wd|phrase)?|pwd|credentials?|auth(?:orization)?|cookie|[_-]pat|dsn|headers?)$)");
    static const Pattern long_word(R"([A-Za-z0-9]{16,})");
    static const Pattern reference(R"(^(?:Bearer )?\$\{\w+\}$)");
    const bool looks_random = (!contains(value, "/") || value.starts_with("http")) &&
                              std::ranges::any_of(long_word.find_all(value), [](const auto& word) {
                                  return word[0].find_first_of("0123456789") != std::string_view::npos;
                              });
    const bool is_secret = secret_name.found_in(name) || looks_random;
    return is_secret && !value.empty() && !reference.found_in(value) ? std::string(mask_text) : scanner_.masked(value);
}

void SetupCopier::copy(const std::string& name) const
{
    copy_masked(from_ / name, to_ / name, scanner_, [this](std::string_view content) {
        return is_binary(content) ? std::string(content) : relocated(content);
    });
}

void SetupCopier::write(const std::string& name, const Json& settings) const
{
    write_file(to_ / name, relocated(name.ends_with(".toml") ? format_toml(settings) : format_json(settings)));
}

/// With the files beside it, which it may load. The agent's own data, its logins among it, is no script.
void SetupCopier::copy_script(const std::string& name) const
{
    static const Pattern data(R"(\.(?:jsonl?|toml|sqlite)\b)");
    if (fs::is_regular_file(from_ / name) && !data.found_in(name) &&
        !is_within_any(name, setup_.agent.extension_folders))
        copy(contains(name, "/") && !name.starts_with("projects/") ? std::string(parent_folder(name)) : name);
}

/// The path that the word names, where only the host has it.
std::string SetupCopier::host_only(const std::string& word) const
{
    const auto path = setup_.path_in(word);
    if (std::error_code unknown; path.empty() || !fs::exists(path, unknown))
        return {};
    if (const auto name = relative_within(path, from_)) {
        copy_script(*name);
        return {};
    }
    const bool is_inside =
        relative_within(setup_.work_tree, path) || std::ranges::any_of(launch_.spec.mounts, [&](const Mount& mount) {
            return mount.kind == Mount::Kind::read_only && relative_within(path, mount.target);
        });
    static const Pattern of_any_system(R"(^/(?:(?:usr/)?s?bin|usr/share|dev|proc|etc)/|^/tmp/?$)");
    return is_inside || relative_within(path, setup_.work_tree) || of_any_system.found_in(path.native())
               ? ""
               : path.string();
}

/// Only the container knows what is on its PATH, so enter.sh does the telling.
void SetupCopier::require(const std::string& program, const std::string& what, const std::string& other_fix) const
{
    static const Pattern plain(R"(^(?:/usr/s?bin/)?\w[\w.+-]*$)");
    if (plain.found_in(program) && program != "source")
        append_line(launch_.inbox / "needs",
                    fmt::format("{0} {1} needs {0}, which the sandbox lacks; add it with --tool or image.packages{2}",
                                program, printable(what), printable(other_fix)));
}

bool SetupCopier::carry_words(Strings& words, const std::string& what, const std::string& other_fix) const
{
    for (auto& word : words) {
        if (is_interpreter(word))
            word = fs::path(word).filename();
        if (const auto path = host_only(word); !path.empty()) {
            user_.tell_once("set-up",
                            fmt::format("{} is left out, since {} is only on this machine; add that to run.mounts{}",
                                        what, path, other_fix));
            return false;
        }
        // A mount is at its path on the host, and ~ is another folder inside.
        if (const auto path = setup_.path_in(word);
            !path.empty() && !contains(word, "=") && !relative_within(path, from_) && word.front() != '/')
            if (std::error_code unknown; fs::exists(path, unknown))
                word = path;
    }
    if (const auto program = std::ranges::find_if(words, [](const auto& word) { return !contains(word, "="); });
        program != words.end())
        require(*program, what, other_fix);
    return true;
}

bool SetupCopier::carry_command(Json& table, const std::string& what) const
{
    auto command = text_of(table, "command");
    auto written = table.contains("args") ? Strings{command} : words_to_check(command);
    append(written, strings_of(member(table, "args")));
    auto words = written;
    if (!carry_words(words, what, ""))
        return false;
    for (std::size_t i = 0; i < words.size(); ++i)
        if (words[i] != written[i])
            command = replace_all(command, written[i], words[i]);
    table["command"] = command;
    return true;
}

Json SetupCopier::carry(Json value, const std::string& what) const
{
    if (value.is_string())
        return scanner_.masked(value.get_ref<const std::string&>());
    if (value.is_object() && member(value, "command").is_string() && !carry_command(value, what))
        return {};
    // A marketplace of plugins that is a folder on the host.
    if (Strings place{"true", text_of(value, "installLocation")}; !place[1].empty() && !carry_words(place, what, ""))
        return {};
    if (!value.is_structured())
        return value;
    auto carried = value.is_array() ? Json::array() : Json::object();
    for (const auto& [key, item] : value.items()) {
        auto inner = carry(item, what);
        if (has(Strings{"env", "headers", "options"}, key) && inner.is_object())
            for (const auto& [name, text] : inner.items())
                text = text.is_string() ? Json(masked_value(name, text)) : text;
        if (!inner.is_null() && value.is_array())
            carried.push_back(std::move(inner));
        else if (!inner.is_null())
            carried[key] = std::move(inner);
    }
    return carried;
}

Json SetupCopier::carry_server(Json table, const std::string& name) const
{
    const auto what = "the MCP server " + name;
    const auto lend = fmt::format("`--lend-mcp {}`", shell_quote(name));
    auto words = strings_of(member(table, "command"));
    append(words, strings_of(member(table, "args")));
    if (Strings folder{"true", text_of(table, "cwd")}; words.empty() ||
                                                       !carry_words(folder, what, ", or use " + lend) ||
                                                       !carry_words(words, what, ", or use " + lend))
        return {};
    Strings withheld;
    const auto carry_value = [&](const std::string& key, const std::string& value) {
        auto safe = masked_value(key, value);
        if (safe != value)
            withheld.push_back(key.empty() ? "an argument" : key);
        return relocated(safe);
    };
    table["command"] = relocated(words.front());
    table["args"] = Json::array();
    for (std::size_t i = 1; i < words.size(); ++i) {
        static const Pattern named(R"(^([\w-]+)(=|: )(.*)$)");
        const auto pair = named.find(words[i]);
        const bool is_value =
            words[i - 1].starts_with('-') && !contains(words[i - 1], "=") && !words[i].starts_with('-');
        table["args"].push_back(pair.empty() ? carry_value(is_value ? words[i - 1] : "", words[i])
                                             : fmt::format("{}{}{}", pair[1], pair[2],
                                                           carry_value(std::string(pair[1]), std::string(pair[3]))));
    }
    const auto variables = member(table, "env");
    auto wanted = strings_of(member(table, "env_vars"));
    for (const auto& [key, value] : variables.items())
        table["env"][key] = value.is_string() ? Json(carry_value(key, value)) : value;
    if (variables.contains("PATH"))
        table["env"].erase("PATH");
    const auto text = table.dump(-1, ' ', false, Json::error_handler_t::replace);
    for (const auto& reference : Pattern(R"(\$\{(\w+)\})").find_all(text))
        wanted.emplace_back(reference[1]);
    for (const auto& variable : wanted)
        if (variable != "HOME" && !launch_.spec.secret_environment.contains(variable) &&
            !setup_.variable(variable).empty())
            withheld.push_back("$" + variable);
    if (!withheld.empty())
        user_.tell_once("set-up",
                        fmt::format("{} does not get {}; if it needs that, use {}", what, join_some(withheld), lend));
    return table;
}

Json SetupCopier::carry_variables(const Json& variables) const
{
    const Pattern host_only_name(setup_.agent.host_only_env);
    auto carried = Json::object();
    Strings withheld;
    for (const auto& [name, value] : variables.items()) {
        if (host_only_name.found_in(name))
            continue;
        if (value.is_string() && masked_value(name, value) != value.get<std::string>())
            withheld.push_back(name);
        else
            carried[name] = value;
    }
    if (!withheld.empty())
        user_.tell_once(
            "set-up",
            fmt::format("these look secret, and stay outside the sandbox unless you export them and use --env: {}",
                        join_some(withheld, 10)));
    return carried;
}

} // namespace git_sandbox
