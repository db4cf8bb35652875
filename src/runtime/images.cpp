#include "git_sandbox/runtime/images.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/runtime/image_build.hpp"
#include "git_sandbox/runtime/job.hpp"

#include <fmt/format.h>

namespace git_sandbox {

namespace {

std::string newest_version(const Backend& backend, const Agent& agent, User& user)
{
    const auto answer = run_job(
        backend, "update", {"npm", "view", "--json", "--", agent.package + "@" + agent.version, "version"}, {}, user);
    const auto versions = strings_of(Json::parse(answer.out, nullptr, false));
    if (answer.outcome.exit_code != 0 || versions.empty())
        throw Error(fmt::format("npm does not know a version of {}:\n{}", agent.package, answer.errors),
                    "check the network, and the registry that npm is set to use");
    return versions.back();
}

} // namespace

Strings update_agents(const Settings& settings, User& user)
{
    const auto backend = with_network_for(Backend::prepare(settings, nullptr, user), {"@registries"});
    Strings versions;
    for (const auto& [name, agent] : settings.agents) {
        if (agent.package.empty())
            continue;
        user.working_on("asking npm about " + agent.package);
        const auto version = newest_version(backend, agent, user);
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
