#include "git_sandbox/runtime/container.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/runtime/send_mounts.hpp"
#include "kubernetes/cluster_job.hpp"

#include <thread>

namespace git_sandbox {

namespace {

/// Of Docker's or Podman's.
class EngineContainer final : public Container {
public:
    EngineContainer(Engine engine, std::string name) : engine_(std::move(engine)), name_(std::move(name)) {}

    std::optional<Command> set_up(const ContainerSpec& spec, const Settings& /*settings*/,
                                  const Waiting& waiting) override
    {
        auto command = engine_.run_command(spec);
        log_line("engine", join(command.arguments, " "));
        if (engine_.sees_our_files)
            return command;
        output_of(command);
        waiting("sending the files");
        send_mounts(spec.mounts, engine_.command({"cp", "-", name_ + ":/"}));
        return engine_.command(spec.input == ContainerSpec::Input::none ? Strings{"start", "--attach", name_}
                                                                        : Strings{"start", "--attach", "--interactive",
                                                                                  engine_.detach_keys_option(), name_});
    }

    Command exec(const Strings& command, ContainerSpec::Input input) const override
    {
        Strings arguments{"exec"};
        if (input != ContainerSpec::Input::none)
            arguments.emplace_back("--interactive");
        // Docker would look for its keys in the link's bytes, if it were given any.
        if (input == ContainerSpec::Input::terminal || engine_.is_podman)
            arguments.push_back(engine_.detach_keys_option());
        // The agent may have removed the folder that it started in.
        append(arguments,
               Strings{input == ContainerSpec::Input::terminal ? "--tty" : "--tty=false", "--workdir=/", name_});
        append(arguments, command);
        return engine_.command(arguments);
    }

    void kill() const override { ask({"kill", name_}); }

    void remove() override
    {
        for (int tries = 0; tries < 50; ++tries) {
            kill();
            ask({"rm", "--force", "--volumes", name_});
            if (!exists())
                return;
            std::this_thread::sleep_for(std::chrono::milliseconds(100));
        }
        throw Error(fmt::format("{} cannot remove the container {}", engine_.program, name_));
    }

    std::optional<Command> serve_copy(const std::string& image, const std::string& volume) const override
    {
        // The engine would make an empty one in its place.
        if (!has(engine_.volumes(), volume))
            return std::nullopt;
        return engine_.job_command({.image = image,
                                    .command = {init_path, "copy"},
                                    .mounts = {{Mount::Kind::volume, volume, copy_path}},
                                    .input = ContainerSpec::Input::pipe});
    }

private:
    Output ask(const Strings& arguments) const
    {
        return capture(engine_.command(arguments), {.timeout = engine_patience});
    }

    bool exists() const
    {
        const auto found = ask({"ps", "--all", "--quiet", "--filter", "name=" + name_});
        if (found.status != 0)
            throw Error(fmt::format("{} does not answer: {}", engine_.program, cut(trim(found.errors), "\n").first));
        return !trim(found.out).empty();
    }

    Engine engine_;
    std::string name_;
};

} // namespace

std::unique_ptr<Container> Container::named(const Engine& engine, const std::string& name)
{
    if (engine.is_cluster())
        return std::make_unique<ClusterJob>(engine, name);
    return std::make_unique<EngineContainer>(engine, name);
}

} // namespace git_sandbox
