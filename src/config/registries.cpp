#include "git_sandbox/config/registries.hpp"

#include "git_sandbox/base/documents.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/base/toml.hpp"
#include "git_sandbox/base/url.hpp"

#include <sstream>

namespace git_sandbox {

namespace {

/// Where a variable does not move it.
fs::path place_of(const char* variable, const fs::path& usual)
{
    return environment(variable).starts_with('/') ? fs::path(environment(variable)) : usual;
}

std::string text_at(const fs::path& file)
{
    return decode_text(read_file(file).value_or(""));
}

/// npm's ${NAME}, Yarn's ${NAME:-OTHER} and Maven's ${env.NAME}.
std::string expanded(std::string_view text)
{
    static const Pattern reference(R"(\$\{(?:env\.)?(\w+)(?:\?|:?-([^}]*))?\})");
    std::string result(trim(text));
    for (const auto& found : reference.find_all(text)) {
        const auto value = environment(std::string(found[1]));
        result = replace_all(result, found[0], value.empty() ? found[2] : value);
    }
    return result;
}

std::string as_variable(std::string name)
{
    std::ranges::transform(name, name.begin(), [](unsigned char letter) {
        return std::isalnum(letter) != 0 ? static_cast<char>(std::toupper(letter)) : '_';
    });
    return name;
}

/// The KEY=VALUE lines of npm's settings, or Go's.
std::map<std::string, std::string> assignments_in(const fs::path& file)
{
    std::map<std::string, std::string> values;
    for (const auto text = text_at(file); const auto line : lines(text))
        if (const auto [key, value] = cut(trim(line), "="); !key.starts_with('#') && !key.starts_with(';'))
            values[std::string(trim(key, " \t\"'"))] = expanded(trim(value, " \t\"'"));
    return values;
}

void read_npm(HostRegistries& found)
{
    const auto npmrc =
        assignments_in(place_of("npm_config_userconfig", place_of("NPM_CONFIG_USERCONFIG", home_folder() / ".npmrc")));
    std::map<std::string, std::string> logins;
    for (const auto& [key, value] : npmrc) {
        const auto place = key.substr(0, key.rfind(':'));
        if (key == "registry" || key.ends_with(":registry"))
            found.add("npm", value);
        if (key == "registry" && !value.empty())
            found.variables["NPM_CONFIG_REGISTRY"] = without_credentials(value);
        if (key.starts_with('@') && key.ends_with(":registry"))
            found.files[".npmrc"] += fmt::format("{}={}\n", key, without_credentials(value));
        const auto login = key.ends_with(":_authToken") ? "Authorization: Bearer " + value
                           : key.ends_with(":_auth")    ? "Authorization: Basic " + value
                           : key.ends_with(":_password") && npmrc.contains(place + ":username")
                               ? basic_login(npmrc.at(place + ":username"), from_base64(value).value_or(""))
                               : "";
        if (key.starts_with("//") && !login.empty() && !value.empty())
            logins.insert_or_assign(std::string(trim(place, "/")), login);
    }
    // npm takes the login of the nearest folder above, which comes last. A project may name the registry itself.
    for (const auto& [place, login] : logins) {
        found.add("npm", "https://" + place);
        for (auto& registry : found.all)
            if (registry.kind == "npm" && is_within(cut(registry.url, "://").second, place))
                registry.login = login;
    }
}

/// Yarn 2 and later.
void read_yarn(HostRegistries& found)
{
    const auto text = text_at(home_folder() / ".yarnrc.yml");
    auto config = trim(text).empty() ? Json::object() : parse_yaml(text);
    for (const auto& [variable, key] : {std::pair{"YARN_NPM_REGISTRY_SERVER", "npmRegistryServer"},
                                        {"YARN_NPM_AUTH_TOKEN", "npmAuthToken"},
                                        {"YARN_NPM_AUTH_IDENT", "npmAuthIdent"}})
        if (!environment(variable).empty())
            config[key] = environment(variable);
    const auto add = [&](const std::string& url, const Json& table) {
        const auto token = expanded(text_of(table, "npmAuthToken"));
        const auto ident = expanded(text_of(table, "npmAuthIdent"));
        found.add("npm", url,
                  !token.empty()  ? "Authorization: Bearer " + token
                  : ident.empty() ? ""
                                  : "Authorization: Basic " + (contains(ident, ":") ? to_base64(ident) : ident));
        return without_credentials(url);
    };
    auto inside = Json::object();
    const auto usual = expanded(text_of(config, "npmRegistryServer"));
    if (!usual.empty())
        inside["npmRegistryServer"] = add(usual, config);
    for (const auto& [url, table] : member(config, "npmRegistries").items())
        add(url.starts_with("//") ? "https:" + url : url, table);
    for (const auto& [scope, table] : member(config, "npmScopes").items())
        if (const auto url = expanded(text_of(table, "npmRegistryServer")); !url.empty())
            inside["npmScopes"][scope]["npmRegistryServer"] = add(url, table);
    if (config.contains("unsafeHttpWhitelist"))
        inside["unsafeHttpWhitelist"] = config["unsafeHttpWhitelist"];
    if (!inside.empty())
        found.files[".yarnrc.yml"] = format_json(inside);
}

void read_classic_yarn(HostRegistries& found)
{
    static const Pattern setting(R"re((?m)^\s*"?((?:@[\w.-]+:)?registry)"?\s+"?([^"\s]+))re");
    for (const auto text = text_at(home_folder() / ".yarnrc"); const auto& line : setting.find_all(text)) {
        found.add("npm", line[2]);
        found.files[".yarnrc"] += fmt::format("\"{}\" \"{}\"\n", line[1], without_credentials(line[2]));
    }
}

void read_bun(HostRegistries& found)
{
    const auto config = member(parse_toml(text_at(home_folder() / ".bunfig.toml")), "install");
    const auto add = [&](const Json& place) {
        const auto value = [&](const char* key) {
            const auto text = text_of(place, key);
            return text.starts_with('$') ? environment(std::string(trim(text, "${}"))) : text;
        };
        const auto url = place.is_string() ? place.get<std::string>() : value("url");
        found.add("npm", url,
                  !value("token").empty()     ? "Authorization: Bearer " + value("token")
                  : value("password").empty() ? ""
                                              : basic_login(value("username"), value("password")));
        return without_credentials(url);
    };
    auto inside = Json::object();
    if (config.contains("registry"))
        inside["install"]["registry"] = add(config["registry"]);
    for (const auto& [scope, place] : member(config, "scopes").items())
        inside["install"]["scopes"][scope] = add(place);
    if (!inside.empty())
        found.files[".bunfig.toml"] = format_toml(inside);
}

void read_pip(HostRegistries& found)
{
    Strings extras;
    const auto take = [&](const std::string& key, std::string_view urls) {
        for (const auto url : split(urls, " \t")) {
            found.add("pypi", url);
            if (key == "extra-index-url")
                extras.push_back(without_credentials(url));
            else if (key == "index-url")
                found.variables["PIP_INDEX_URL"] = without_credentials(url);
        }
    };
    for (const auto& file : {fs::path("/etc/pip.conf"), home_folder() / ".pip/pip.conf",
                             home_folder() / "Library/Application Support/pip/pip.conf",
                             config_folder().parent_path() / "pip/pip.conf", place_of("PIP_CONFIG_FILE", {})})
        for (const auto& option : parse_ini(text_at(file)))
            if (const auto key = replace_all(lowercase(option.key), "_", "-"); key.ends_with("index-url"))
                take(key, join(option.lines, " "));
    take("index-url", environment("PIP_INDEX_URL"));
    take("extra-index-url", environment("PIP_EXTRA_INDEX_URL"));
    if (!extras.empty())
        found.variables["PIP_EXTRA_INDEX_URL"] = join(extras, " ");
}

void read_uv(HostRegistries& found)
{
    const auto add = [&](std::string_view name, std::string_view url) {
        const auto prefix = "UV_INDEX_" + as_variable(std::string(name));
        const auto password = environment(prefix + "_PASSWORD");
        found.add("pypi", url, password.empty() ? "" : basic_login(environment(prefix + "_USERNAME"), password));
        return without_credentials(url);
    };
    const auto config = parse_toml(text_at(place_of("UV_CONFIG_FILE", config_folder().parent_path() / "uv/uv.toml")));
    auto inside = Json::object();
    for (auto index : member(config, "index")) {
        index["url"] = add(text_of(index, "name"), text_of(index, "url"));
        // With "always", uv would not ask without a login of its own.
        index.erase("authenticate");
        inside["index"].push_back(index);
    }
    if (config.contains("index-url"))
        inside["index-url"] = add("", text_of(config, "index-url"));
    for (const auto& url : strings_of(member(config, "extra-index-url")))
        inside["extra-index-url"].push_back(add("", url));
    if (!inside.empty())
        found.files[".config/uv/uv.toml"] = format_toml(inside);

    static const Pattern named(R"((?:([\w.-]+)=)?(\S+))");
    for (const auto* variable : {"UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"})
        for (const auto value = environment(variable); const auto& index : named.find_all(value)) {
            add(index[1], index[2]);
            found.variables[variable] = without_credentials(value);
        }
}

void read_cargo(HostRegistries& found)
{
    const auto folder = place_of("CARGO_HOME", home_folder() / ".cargo");
    const auto config = parse_toml(text_at(folder / "config.toml"));
    const auto credentials = parse_toml(text_at(folder / "credentials.toml"));
    auto inside = Json::object();
    for (const auto& [name, table] : member(config, "registries").items()) {
        auto token = environment("CARGO_REGISTRIES_" + as_variable(name) + "_TOKEN");
        for (const auto& other : {member(member(credentials, "registries"), name), table})
            token = token.empty() ? text_of(other, "token") : token;
        const auto index = text_of(table, "index");
        found.add("crates", cut(index, "sparse+").second, token.empty() ? "" : "Authorization: " + token);
        // Cargo asks a private registry nothing until it has some token.
        inside["registries"][name] = {
            {"index", without_credentials(index)}, {"token", "masked"}, {"credential-provider", "cargo:token"}};
    }
    for (const auto& [name, table] : member(config, "source").items()) {
        found.add("crates", cut(text_of(table, "registry"), "sparse+").second);
        const auto other = text_of(table, "replace-with");
        if (table.contains("registry"))
            inside["source"][name]["registry"] = without_credentials(text_of(table, "registry"));
        if (member(member(config, "source"), other).contains("registry") ||
            member(config, "registries").contains(other))
            inside["source"][name]["replace-with"] = other;
    }
    if (!inside.empty())
        found.files[".cargo/config.toml"] = format_toml(inside);
}

void read_go(HostRegistries& found)
{
    auto values = assignments_in(config_folder().parent_path() / "go/env");
    values.merge(assignments_in(home_folder() / "Library/Application Support/go/env"));
    for (const auto* name : {"GOPROXY", "GOPRIVATE", "GONOPROXY", "GONOSUMDB"}) {
        if (!environment(name).empty())
            values[name] = environment(name);
        if (!values[name].empty())
            found.variables[name] = without_credentials(values[name]);
    }
    for (const auto url : split(values["GOPROXY"], ",|"))
        found.add("go", url);
}

void read_maven(HostRegistries& found)
{
    const auto text = text_at(home_folder() / ".m2/settings.xml");
    if (trim(text).empty())
        return;
    const auto document = parse_xml(text);
    std::map<std::string, std::string> logins;
    for (const auto& server : elements_named(document, "server")) {
        const auto id = expanded(server.child_value("id"));
        const auto password = expanded(server.child_value("password"));
        if (password.starts_with('{') && password.ends_with('}'))
            found.problems.push_back(fmt::format("Maven's password for {} is encrypted; put it in ~/.netrc", id));
        else if (!password.empty())
            logins[id] = basic_login(expanded(server.child_value("username")), password);
        for (const auto& header : elements_named(server, "property"))
            logins[id] = expanded(header.child_value("name")) + ": " + expanded(header.child_value("value"));
    }
    bool has_places = false;
    for (const auto* name : {"mirror", "repository", "pluginRepository"})
        for (const auto& place : elements_named(document, name)) {
            const auto url = expanded(place.child_value("url"));
            found.add("maven", url, logins[expanded(place.child_value("id"))]);
            has_places |= place.child("url").text().set(without_credentials(url).c_str());
        }
    // The rest can hold a password, or a path of the host's.
    for (const auto& other : document.select_nodes(
             "/*/*[not(self::mirrors or self::profiles or self::activeProfiles)] | //profile/properties"))
        other.node().parent().remove_child(other.node());
    std::ostringstream inside;
    document.save(inside);
    if (has_places)
        found.files[".m2/settings.xml"] = inside.str();
}

/// Only for what is known as a registry, since the file has the logins to other services too.
void read_netrc(HostRegistries& found)
{
    static const Pattern word(R"re((?m)^\s*#.*|"([^"]*)"|(\S+))re");
    const auto text = text_at(place_of("NETRC", home_folder() / ".netrc"));
    std::map<std::string, std::map<std::string, std::string>> machines;
    std::string machine;
    std::string key;
    for (const auto& match : word.find_all(text)) {
        const std::string value(match[match[1].empty() ? 2 : 1]);
        if (trim(match[0]).starts_with('#') && key.empty())
            continue;
        if (key == "machine" || (key.empty() && value == "default"))
            machine = lowercase(value);
        else if (!key.empty())
            machines[machine].emplace(key, value);
        key = key.empty() && value != "default" ? lowercase(value) : "";
    }
    for (auto& registry : found.all)
        if (auto& entry = machines[Url::parse(registry.url).value_or(Url{}).host];
            registry.login.empty() && entry.contains("password"))
            registry.login = basic_login(entry["login"], entry["password"]);
}

} // namespace

void HostRegistries::add(const std::string& kind, std::string_view url, std::string login)
{
    static const Pattern user(R"(^\w+://([^/:]*)(?::([^/]*))?@)");
    const auto place = Url::parse(trim(url));
    static const Pattern plain_host(R"(^(?:[\w-]+\.)*[\w-]+\.?$|:)");
    if (!place || !plain_host.found_in(place->host) || (place->scheme != "http" && place->scheme != "https"))
        return;
    if (const auto given = user.find(trim(url)); login.empty() && !given.empty())
        login = basic_login(from_percent_encoding(given[1]), from_percent_encoding(given[2]));
    const std::string plain(trim(without_credentials(cut(trim(url), "?").first), "/"));
    const auto known = std::ranges::find_if(all, [&](const auto& one) { return one.kind == kind && one.url == plain; });
    if (known == all.end())
        all.push_back({kind, plain, login});
    else if (!login.empty())
        known->login = login;
}

HostRegistries HostRegistries::read(const Settings& settings, const std::vector<Mirrors>& mirrors)
{
    HostRegistries found;
    for (const auto& machine : mirrors) {
        found.add("npm", machine.npm);
        found.add("pypi", machine.pip);
    }
    for (const auto& [kind, urls] : settings.network.registries)
        for (const auto& url : urls)
            found.add(kind, url);
    for (const auto& [tool, reader] : {std::pair{"Yarn 1", &read_classic_yarn},
                                       {"npm", &read_npm},
                                       {"Yarn", &read_yarn},
                                       {"bun", &read_bun},
                                       {"pip", &read_pip},
                                       {"uv", &read_uv},
                                       {"Cargo", &read_cargo},
                                       {"Go", &read_go},
                                       {"Maven", &read_maven},
                                       {".netrc", &read_netrc}}) {
        try {
            reader(found);
        } catch (const std::exception& failure) {
            found.problems.push_back(fmt::format("your settings for {} are not used: {}", tool, failure.what()));
        }
    }
    return found;
}

} // namespace git_sandbox
