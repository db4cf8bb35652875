#include "project_launch.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/encoding.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/pattern.hpp"
#include "git_sandbox/runtime/host_paths.hpp"
#include "git_sandbox/runtime/volumes.hpp"
#include "git_sandbox/tree/identity.hpp"
#include "private_repositories.hpp"

#include <fmt/ranges.h>

namespace git_sandbox {

namespace {

void pass_time_zone(Launch& launch)
{
    std::error_code unknown;
    auto zone = environment("TZ");
    if (zone.empty() || contains(zone, "/etc/localtime"))
        zone = fs::read_symlink("/etc/localtime", unknown);
    if (contains(zone, "zoneinfo/"))
        zone = cut(zone, "zoneinfo/").second;
    if (const auto rules = zone.empty() ? read_file("/etc/localtime") : std::nullopt) {
        write_file(launch.inbox / "localtime", *rules, 0644);
        zone = fmt::format(":{}/localtime", inbox_path);
    }
    if (!zone.empty())
        launch.spec.environment["TZ"] = zone;
}

/// Only what can be made in the container, where enter.sh does that on first use.
void pass_locale(ContainerSpec& spec)
{
    static const Pattern shape(R"(^([a-z]{2,3}_[A-Z]{2})(?i:\.utf-?8)$)");
    Strings locales;
    for (const std::string name :
         {"LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME"}) {
        const auto value = environment(name);
        const auto parts = shape.find(value);
        if (!parts.empty())
            locales.push_back(std::string(parts[1]) + ".utf8");
        if (!parts.empty() || has(Strings{"C", "POSIX", "C.UTF-8", "C.utf8"}, value))
            spec.environment[name] = value;
    }
    sort_unique(locales);
    spec.environment["GIT_SANDBOX_LOCALES"] = join(locales, " ");
}

std::string shell_word(std::string_view value)
{
    static const Pattern reference(R"(\$\{containerEnv:(\w+)(?::([^}]*))?\})");
    const auto found = reference.find(value);
    if (found.empty())
        return shell_quote(value);
    const auto [before, after] = cut(value, found[0]);
    return fmt::format("{}\"$(printenv {} || printf %s {})\"{}", shell_quote(before), found[1], shell_quote(found[2]),
                       shell_word(after));
}

/// Read by enter.sh, by login shells, which reset PATH, and by `git sandbox shell RUN`.
void write_environment(const Backend& backend, const std::vector<Tool>& tools, Launch& launch)
{
    static const Pattern shell_name(R"(^[A-Za-z_]\w*$)");
    std::string script;
    for (const auto& pair : backend.settings.run.set_env)
        if (const std::string name(cut(pair, "=").first);
            shell_name.found_in(name) && !launch.spec.secret_environment.contains(name))
            script += fmt::format("export {}={}\n", name, shell_word(cut(pair, "=").second));
    script += ToolStore(backend).lend(tools, launch);
    script += "case $PATH in /opt/agents/bin:*) ;; *) PATH=/opt/agents/bin:$PATH ;; esac\n";
    if (launch.spec.has_name_server)
        script += fmt::format("[ ! -f {0} ] || export LD_PRELOAD={0} GIT_SANDBOX_SHARED_PORTS='53 {1}'\n",
                              "/usr/local/lib/sandbox-share-ports.so", fmt::join(backend.policy().ports(), " "));
    write_file(launch.inbox / "environment", script, 0644);
}

std::string script_of(const Strings& commands)
{
    std::string script;
    for (const auto& command : commands)
        script += fmt::format("printf '  %-9s %s\\n' set-up {}\nsh -c {}\n", shell_quote(printable(command)),
                              shell_quote(command));
    return script;
}

} // namespace

Launch project_launch(const Repository& repository, const Backend& backend, const Borrowed& borrowed,
                      const ProjectLaunch& options)
{
    const auto& settings = backend.settings;
    Launch launch{
        .spec = backend.spec(options.purpose, options.inbox), .inbox = options.inbox, .services = settings.services};
    auto& spec = launch.spec;
    refuse_sensitive_path(repository.root(), backend.engine, settings);
    append(spec.mounts, borrowed.mounts);
    append(spec.mounts, Volumes(Identity::of(repository), settings.container.shared_volumes).standard());
    // enter.sh goes there. The engine would make it in the copy, as root.
    spec.environment["GIT_SANDBOX_FOLDER"] = join_path(repository.root().string(), options.folder);
    // pnpm reads the file until version 10, and the variable from 11 on.
    write_file(launch.inbox / "home/.config/pnpm/rc", fmt::format("store-dir={}\n", pnpm_store), 0644);
    spec.environment["pnpm_config_store_dir"] = pnpm_store;
    spec.environment["GIT_SANDBOX_TOP"] = repository.root();
    spec.environment["EDITOR"] =
        Pattern(R"(\b(?:n?vim?)\b)").found_in(environment("VISUAL") + " " + environment("EDITOR")) ? "vi" : "nano";
    pass_time_zone(launch);
    pass_locale(spec);
    for (const auto& name : settings.run.env)
        if (const auto value = environment(name); !value.empty())
            spec.secret_environment[name] = value;
    for (const auto& lent_secret : launch.credentials.lent_secrets = options.lent_secrets)
        spec.secret_environment[lent_secret.name] = lent_secret.placeholder;
    lend_repositories(repository, settings, borrowed.has_hidden_secrets ? Remotes::closed : Remotes::lent, launch);
    if (settings.secrets.mode != SecretsMode::warn)
        launch.credentials.mask = std::bind_front(&Scanner::masked, &options.scanner);
    const auto registries = backend.registries();
    spec.environment.insert(registries.variables.begin(), registries.variables.end());
    for (const auto& [path, text] : registries.files)
        write_file(launch.inbox / "registries" / path, text, 0644);
    for (const auto& service : settings.services) {
        spec.local_names.push_back(service.name);
        spec.environment["NO_PROXY"] = spec.environment["no_proxy"] += "," + service.name;
    }
    write_environment(backend, options.tools, launch);
    if (const auto script = script_of(settings.run.setup); !script.empty())
        write_file(launch.inbox /
                       ("setup-" + short_hash(Identity::of(repository).first_path(repository.root()) + script)),
                   script, 0644);
    if (!settings.run.start.empty())
        write_file(launch.inbox / "start", script_of(settings.run.start), 0644);

    if (backend.engine.keeps_volumes())
        launch.turn_file =
            (settings.container.shared_volumes ? state_folder() : repository.sandbox_folder()) / "volumes.lock";
    launch.stop.timeout = settings.run.timeout;
    return launch;
}

} // namespace git_sandbox
