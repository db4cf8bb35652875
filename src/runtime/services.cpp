#include "services.hpp"

#include "follow_lines.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/base/units.hpp"
#include "git_sandbox/runtime/container.hpp"
#include "git_sandbox/runtime/image_build.hpp"

#include <fmt/format.h>

#include <thread>

namespace git_sandbox {

Strings service_containers(const Launch& launch)
{
    Strings names;
    for (const auto& service : launch.services)
        names.push_back(launch.spec.name + "-" + service.name);
    return names;
}

void prepare_services(const Backend& backend, User& user)
{
    for (const auto& service : backend.settings.services) {
        if (backend.engine.is_cluster())
            throw Error(fmt::format("the service {} cannot start on a cluster", service.name),
                        "start it with run.start, from a package in image.packages");
        if (contains(backend.settings.container.runtime, "runsc"))
            throw Error("under gVisor no service can share the run's network", "leave the service or --runtime out");
        if (has_image(backend.engine, service.image))
            continue;
        user.tell("services", "pulling " + service.image);
        if (const auto failure =
                failure_of(backend.engine.command({"pull", service.image}), [&](auto line) { user.working_on(line); }))
            throw Error(
                fmt::format("cannot pull {}, the image of the service {}:\n{}", service.image, service.name, *failure),
                "check its name; Podman wants it in full, as in docker.io/library/postgres");
    }
}

Services::Services(const Backend& backend, const Launch& launch) : backend_(backend), launch_(launch)
{
    // The pause is for a container that the engine was still making.
    Command watch{{"sh", "-c",
                   R"(trap '' HUP INT TERM; read -r _; sleep 1; "$0" kill "$@"; "$0" rm --force --volumes "$@")",
                   backend.engine.program}};
    append(watch.arguments, service_containers(launch));
    const auto nothing = open_file("/dev/null", O_WRONLY);
    watchdog_.emplace(watch, Process::Streams{leash_.read_end.get(), nothing.get(), nothing.get()},
                      Process::Group::its_own);
}

Services::~Services()
{
    try {
        for (const auto& name : service_containers(launch_))
            Container::named(backend_.engine, name)->remove();
    } catch (const Error& failure) {
        log_line("services", failure.what());
    }
}

// Podman would not remove a container that another has joined by name.
std::string Services::network_to_join() const
{
    const auto& engine = backend_.engine;
    if (!engine.is_podman)
        return "container:" + launch_.spec.name;
    const auto init = output_of(engine.command({"inspect", "--format", "{{.State.Pid}}", launch_.spec.name}));
    return fmt::format("ns:/proc/{}/ns/net", trim(init));
}

fs::path Services::log_of(const Service& service) const
{
    return launch_.inbox.parent_path() / fmt::format("service-{}.log", service.name);
}

void Services::start()
{
    // It has no mounts, so it is all one whether the engine sees our files.
    auto engine = backend_.engine;
    engine.sees_our_files = true;
    const auto network = network_to_join();
    const auto nothing = open_file("/dev/null", O_RDONLY);
    for (const auto& service : launch_.services) {
        ContainerSpec spec{.name = launch_.spec.name + "-" + service.name,
                           .image = service.image,
                           .command = service.command,
                           .folder = "",
                           .settings = launch_.spec.settings,
                           .local_names = launch_.spec.local_names,
                           .joined_network = network};
        for (const auto& variable : launch_.spec.environment)
            if (lowercase(variable.first).ends_with("_proxy"))
                spec.environment.insert(variable);
        for (const auto& pair : service.env)
            spec.environment[std::string(cut(pair, "=").first)] = cut(pair, "=").second;
        const auto log = open_file(log_of(service), O_WRONLY | O_CREAT | O_TRUNC);
        auto& started = started_.emplace_back();
        started.service = &service;
        started.engine.emplace(engine.run_command(spec), Process::Streams{nothing.get(), log.get(), log.get()},
                               Process::Group::its_own);
    }
}

bool Services::is_ready(const Service& service) const
{
    const auto ask = [&](const Strings& arguments) {
        return capture(backend_.engine.command(arguments), {.timeout = std::chrono::seconds(20)});
    };
    const auto name = launch_.spec.name + "-" + service.name;
    if (service.port != 0 &&
        ask({"exec", launch_.spec.name, "bash", "-c", fmt::format(": < /dev/tcp/localhost/{}", service.port)}).status !=
            0)
        return false;
    if (!service.ready.empty())
        return ask({"exec", name, "sh", "-c", service.ready}).status == 0;
    return trim(ask({"inspect", "--format", "{{.State.Running}}", name}).out) == "true";
}

bool Services::are_ready()
{
    for (auto next = std::next(started_.begin(), static_cast<std::ptrdiff_t>(ready_count_)); next != started_.end();
         ++next, ++ready_count_) {
        const auto& service = *next->service;
        if (is_ready(service))
            continue;
        const bool has_ended = next->engine.value().try_wait().has_value();
        if (has_ended || std::chrono::steady_clock::now() - since_ > service.ready_timeout)
            throw Error(fmt::format("the service {} {}:\n{}", service.name,
                                    has_ended ? "has ended"
                                              : "is not ready after " + format_duration(service.ready_timeout.count()),
                                    follow_lines(open_file(log_of(service), O_RDONLY).get(), [](auto) {})),
                        fmt::format("check `git sandbox config services.{}`", service.name));
        std::this_thread::sleep_for(std::chrono::milliseconds(100));
        return false;
    }
    return true;
}

} // namespace git_sandbox
