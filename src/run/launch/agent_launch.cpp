#include "agent_launch.hpp"

#include "git_sandbox/agent/connect.hpp"
#include "git_sandbox/agent/home.hpp"
#include "git_sandbox/agent/mcp.hpp"
#include "git_sandbox/agent/mirror.hpp"
#include "git_sandbox/agent/named_paths.hpp"
#include "git_sandbox/run/tree_checks.hpp"
#include "git_sandbox/runtime/images.hpp"
#include "instructions.hpp"
#include "project_launch.hpp"

namespace git_sandbox {

namespace {

ContainerSpec::Input choose_input(const Process::Streams& streams, const Agent* agent)
{
    const bool types = ::isatty(streams.input) == 1;
    if (types && ::isatty(streams.output) == 1)
        return ContainerSpec::Input::terminal;
    // As in `git sandbox claude -p … | jq`. An agent that found a pipe there would wait for its end.
    return types && agent != nullptr ? ContainerSpec::Input::none : ContainerSpec::Input::pipe;
}

bool asks_to_resume(const Agent& agent, const Strings& arguments)
{
    return std::ranges::any_of(arguments, [&](const auto& word) {
        return has(agent.resume, word) || has(agent.resume_by_id, cut(word, "=").first);
    });
}

/// For `git sandbox shell`, which can join any run.
void hand_in_aliases(const Git& git, const Scanner& scanner, const Launch& launch)
{
    static const Pattern alias(R"(^alias\.([a-zA-Z][a-zA-Z0-9-]*)$)");
    std::string text;
    for (const auto& setting : git.config())
        if (const auto name = alias.find(setting.key); !name.empty())
            text += fmt::format(
                "{} = \"{}\"\n", name[1],
                replace_all(replace_all(replace_all(setting.value, "\\", "\\\\"), "\"", "\\\""), "\n", "\\n"));
    if (!text.empty())
        write_file(launch.inbox / "gitconfig",
                   read_file(launch.inbox / "gitconfig").value_or("") + "[alias]\n" +
                       scanner.masked_start(text, SIZE_MAX / 2),
                   0644);
}

void tell_about_container(const Prepared& prepared, User& user)
{
    const auto& backend = prepared.backend;
    tell_about_backend(backend, user);
    if (prepared.is_isolated)
        user.tell("isolated", "your work tree stays as it is until you apply the result");
    for (const auto& service : backend.settings.services)
        user.tell("services", fmt::format("{} ({})", service.name, service.image));
}

void tell_about_credentials(const Backend& backend, const Launch& launch, User& user)
{
    for (const auto& lent_secret : launch.credentials.lent_secrets)
        user.tell("lent", fmt::format("the agent can use {} at {}, and does not hold it", lent_secret.name,
                                      HostTraffic{lent_secret.place.text()}.entry()));
    const auto registries = backend.registries();
    for (const auto& problem : registries.problems)
        user.tell_once("registries", problem);
    Strings hosts;
    for (const auto& registry : registries.all)
        if (const auto url = Url::parse(registry.url);
            url && !registry.login.empty() && backend.settings.network.mode == NetworkMode::filtered &&
            backend.policy().decide({url->host, url->port}) == Policy::Decision::readable_anywhere)
            hosts.push_back(url->host);
    sort_unique(hosts);
    if (!hosts.empty())
        user.tell_once("registries",
                       "your login is added outside the sandbox, for downloads from " + join_some(hosts, 6));
}

} // namespace

Prepared Prepared::check(const Git& git, const Settings& settings, const RunRequest& request, Backend::Build build,
                         User& user)
{
    check_work_tree(git);
    if (!settings.withheld.empty())
        user.warn(fmt::format("{} is not trusted, so these are not applied: {}", repository_config_name,
                              join_some(settings.withheld, 5)),
                  "see what it asks for with `git sandbox trust`");
    Prepared prepared;
    if (const auto found = settings.agents.find(request.name); found != settings.agents.end()) {
        if (request.serve_editor)
            prepared.adapted = std::make_shared<Agent>(found->second.for_editor());
        prepared.agent = prepared.adapted ? prepared.adapted.get() : &found->second;
        prepared.setup = HostSetup::read(*prepared.agent, request.arguments, git.work_tree);
        prepared.login = require_login(settings, prepared.setup);
        // A helper that fails is better seen now than as the agent's retries.
        if (prepared.login && build == Backend::Build::if_missing)
            prepared.login->read();
        const bool asks =
            prepared.login && build == Backend::Build::if_missing && settings.network.mode != NetworkMode::none;
        prepared.policy = CompanyPolicy::read(prepared.setup, asks ? &*prepared.login : nullptr);
    }
    prepared.backend = Backend::prepare(settings, prepared.agent, user, build);
    if (build == Backend::Build::if_missing)
        prepare_services(prepared.backend, user);
    prepared.is_isolated = settings.run.isolate || request.from != nullptr;
    return prepared;
}

void tell_about_backend(const Backend& backend, User& user)
{
    user.tell("sandbox", backend.describe());
    if (backend.settings.network.mode == NetworkMode::bridge)
        user.tell(
            "network",
            "bridge is open: the agent can send your code anywhere, and reach your local network and this machine's services");
}

TextMask text_mask(const RunInputs& inputs, const CheckedStart& checked)
{
    return [&scanner = inputs.scanner(), &values = checked.masking.values](std::string_view whole, std::size_t most) {
        std::string text(whole);
        for (const auto& value : values)
            text = replace_all(text, value, "masked");
        return scanner.masked_start(text, most);
    };
}

std::shared_ptr<ConversationLog> conversation_log(const Prepared& prepared, const fs::path& folder, TextMask mask)
{
    return prepared.agent != nullptr ? std::make_shared<ConversationLog>(*prepared.agent, folder, std::move(mask))
                                     : nullptr;
}

Launch agent_launch(const Repository& repository, const RunInputs& inputs, const Prepared& prepared,
                    const RunRequest& request, const CheckedStart& checked, const Borrowed& borrowed,
                    const fs::path& folder, std::string_view purpose, const std::shared_ptr<ConversationLog>& log,
                    User& user)
{
    const auto& [agent, login, backend, is_isolated, setup, policy, adapted] = prepared;
    auto launch = project_launch(repository, backend, borrowed,
                                 {inputs.scanner(), std::string(purpose), folder / "in", repository.prefix(),
                                  checked.tools, checked.masking.lent_secrets});
    launch.streams = request.streams;
    launch.user = &user;
    // The volumes are filled by then. But Podman 4.3 can deadlock where two containers are made with the same ones.
    if (request.follows && !backend.engine.is_podman)
        launch.turn_file.clear();
    launch.hosts.live_file = folder / "allowed";
    launch.ports_folder = folder / "ports";
    launch.stop.request_file = folder / "stop";
    for (const auto& disk : {is_isolated ? folder : repository.root(), folder,
                             fs::path(backend.engine.shares_kernel ? backend.engine.storage_folder : "")})
        launch.stop.watch_disk(disk, backend.settings.run.min_free_disk);
    auto& spec = launch.spec;
    spec.input = choose_input(request.streams, agent);
    hand_in_aliases(repository.git(), inputs.scanner(), launch);
    tell_about_container(prepared, user);
    tell_about_credentials(backend, launch, user);

    if (agent != nullptr) {
        tell_if_outdated(backend, *agent, user);
        set_agent_up(backend, setup, login, policy, launch, user);
        if (backend.settings.run.max_tokens > 0 && !launch.credentials.key_relay &&
            backend.settings.network.mode != NetworkMode::none)
            throw Error(
                fmt::format("--max-tokens cannot be applied, since the login of {} is not relayed", agent->name),
                "use `--timeout` and `--max-tokens 0`, or a login that stays outside the sandbox");
        if (launch.credentials.key_relay)
            launch.credentials.key_relay->observe = std::bind_front(&ConversationLog::see_request, log);
        if (!agent->config_folder.empty()) {
            const SetupCopier copier(setup, inputs.scanner(), launch, user);
            hand_in_agent_files(backend.settings, setup, copier);
            policy.hand_in(setup, inputs.scanner(), copier, backend.policy(), launch, user);
            if (!policy.names_all_servers(*agent))
                McpConnector{backend, setup, copier, log, launch, user}.connect_users();
            user.working_on("bringing plugins and conversations along");
            const Mirror mirror{setup, inputs.scanner(), repository.sandbox_folder() / "agents" / agent->name};
            if (backend.settings.run.extensions)
                mirror.bring_plugins(copier, launch);
            // A run from another has not looked at the work tree, so it does not know the secrets there.
            if (backend.settings.run.conversations && request.from == nullptr &&
                (backend.engine.keeps_volumes() || asks_to_resume(*agent, request.arguments)))
                mirror.bring_conversations(checked.masking.values, launch);
        }
        for (const auto& root : agent->with_options.empty() ? Strings{} : checked.with)
            spec.command.push_back(agent->with_options.front() + "=" + root);
        if (!agent->instructions.empty() && !agent->config_folder.empty()) {
            Strings hints;
            for (const auto& lent : launch.credentials.repositories)
                if (!lent.how_to_read.empty())
                    hints.push_back(lent.how_to_read);
            write_file(launch.inbox / "instructions", instructions_for(backend.settings, checked, hints), 0644);
            spec.environment["GIT_SANDBOX_INSTRUCTIONS"] = join_path(agent->config_folder, agent->instructions);
        }
    } else if (request.name == "shell") {
        spec.command = {"bash"};
    }
    const bool goes_on = agent != nullptr && request.from != nullptr && request.from->record.agent == agent->name &&
                         backend.engine.keeps_volumes() && !is_cluster_address(request.from->setup().engine);
    const auto arguments = agent != nullptr ? hand_in_named_files(setup, inputs.scanner(), launch) : request.arguments;
    append(spec.command,
           goes_on && !adapted ? branching_off(*agent, request.from->conversation(), arguments) : arguments);
    if (adapted)
        start_through_adapter(*agent, launch);
    return launch;
}

} // namespace git_sandbox
