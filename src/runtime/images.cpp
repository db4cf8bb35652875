#include "git_sandbox/runtime/images.hpp"

#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/runtime/image_build.hpp"
#include "git_sandbox/runtime/session.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

std::string newest_version(const Backend& backend, const Agent& agent)
{
    const TempFolder scratch(cache_folder());
    const auto answer = open_file(scratch.path() / "answer", O_WRONLY | O_CREAT);
    const auto nothing = open_file("/dev/null", O_RDONLY);
    Launch launch{.spec = backend.spec("update", scratch.path() / "in"),
                  .inbox = scratch.path() / "in",
                  .streams = {nothing.get(), answer.get(), STDERR_FILENO}};
    launch.spec.command = {"npm", "view", "--json", "--", agent.package + "@" + agent.version, "version"};
    const bool answered = run_container(backend, launch).exit_code == 0;
    const auto versions = strings_of(Json::parse(read_file(scratch.path() / "answer").value_or(""), nullptr, false));
    if (!answered || versions.empty())
        throw Error("npm does not know a version of " + agent.package,
                    "check the network, and the registry that npm is set to use");
    return versions.back();
}

} // namespace

Strings update_agents(const Settings& settings, User& user)
{
    auto backend = Backend::prepare(settings, nullptr, user);
    backend.settings.network.mode = NetworkMode::filtered;
    backend.settings.network.allow = {"@registries"};
    Strings versions;
    for (const auto& [name, agent] : settings.agents) {
        if (agent.package.empty())
            continue;
        user.working_on("asking npm about " + agent.package);
        const auto version = newest_version(backend, agent);
        const auto installed = backend.engine.run_briefly(
            backend.image, {"jq", "-j", ".version",
                            fmt::format("/opt/agents/{}/lib/node_modules/{}/package.json", name, agent.package)});
        if (installed.out != version)
            pin_agent_version(agent, version);
        versions.push_back(agent.package + " " + version);
    }
    Backend::prepare(settings, nullptr, user);
    return versions;
}

Strings prune_unused_images(const Settings& settings)
{
    auto engine = Engine::find(settings.container.engine);
    Strings kept{settings.container.image};
    for (const auto& entry : settings.agents)
        for (const auto& stage : plan_image(engine, settings, &entry.second))
            kept.push_back(stage.tag);
    auto removed = prune_images(engine, kept);
    for (const auto& tag : removed)
        engine.images.erase(tag);
    engine.remember(settings.container.engine);
    return removed;
}

} // namespace git_sandbox
