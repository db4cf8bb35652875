#include "git_sandbox/runtime/image_build.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/environment.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/file_lock.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/config/mirrors.hpp"

namespace git_sandbox {

namespace {

class Builder {
public:
    Builder(const Engine& engine, const Settings::Image& settings, const BuildProgress& progress)
        : engine_(engine), settings_(settings), progress_(progress)
    {
    }

    void make(const ImageStage& stage) const
    {
        progress_.on_stage(stage.title);
        if (stage.kind == ImageStage::Kind::base)
            return make_base(stage.tag);
        if (stage.kind == ImageStage::Kind::own_dockerfile && settings_.frozen_dockerfile)
            throw Error(fmt::format("the image of {} is not there, and is not built from a tree that an agent has had",
                                    settings_.dockerfile),
                        "review the run and build it with `git sandbox image build`, or name another with --image");
        if (stage.kind == ImageStage::Kind::own_dockerfile)
            return build(stage, settings_.dockerfile);
        // The certificates and mirrors are no part of the tag: each run brings the host's current ones.
        const TempFolder context(cache_folder());
        write_file(context.path() / "Dockerfile", stage.dockerfile, 0644);
        write_file(context.path() / "certificates.pem", host_certificates(), 0644);
        for (const auto& [path, content] : stage.files)
            write_file(context.path() / path, content, 0644);
        build(stage, context.path() / "Dockerfile");
    }

private:
    /// The end of the output on failure, else nothing.
    std::optional<std::string> failure_of(const Command& command) const
    {
        Pipe output;
        const auto nothing = open_file("/dev/null", O_RDONLY);
        Process process(command, {nothing.get(), output.write_end.get(), output.write_end.get()});
        output.write_end.reset();
        std::string log;
        std::string block(4096, '\0');
        for (ssize_t count = 0; (count = ::read(output.read_end.get(), block.data(), block.size())) > 0;) {
            log.append(block, 0, static_cast<std::size_t>(count));
            log.erase(0, log.size() - std::min<std::size_t>(log.size(), 1500));
            if (const auto recent = split(log, "\r\n"); !recent.empty())
                progress_.on_line(recent.back());
        }
        return process.wait() == 0 ? std::nullopt
                                   : std::optional(std::string(trim(log.size() < 1500 ? log : cut(log, "\n").second)));
    }

    void run(const Command& command, const std::string& what) const
    {
        if (const auto failure = failure_of(command))
            throw Error(fmt::format("cannot build the image ({}):\n{}", what, *failure),
                        "fix the cause and run the command again; finished stages are kept");
    }

    void build(const ImageStage& stage, const fs::path& dockerfile) const
    {
        // The host's network, since a company's mirror or proxy is often reached only from there.
        Strings arguments{"build", "--network=host", "--tag=" + stage.tag, "--file=" + dockerfile.string()};
        append(arguments, engine_.build_options());
        auto values = stage.arguments;
        if (contains(stage.dockerfile, "ARG DEBIAN_MIRROR"))
            values["DEBIAN_MIRROR"] = mirrors_.debian;
        if (contains(stage.dockerfile, "ARG NPM_REGISTRY"))
            values["NPM_REGISTRY"] = mirrors_.npm;
        for (const auto& [name, value] : values)
            arguments.push_back(fmt::format("--build-arg={}={}", name, value));
        for (const std::string name :
             {"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"})
            if (!environment(name).empty())
                arguments.push_back("--build-arg=" + name);
        arguments.push_back(dockerfile.parent_path().string());
        run(engine_.command(arguments), stage.title);
    }

    void make_base(const std::string& tag) const
    {
        const bool can_bootstrap = file_name(settings_.base) == "debian:13";
        if (settings_.source != ImageSource::bootstrap || !can_bootstrap) {
            const auto failure = has_image(engine_, settings_.base)
                                     ? std::nullopt
                                     : failure_of(engine_.command({"pull", settings_.base}));
            if (!failure)
                return run(engine_.command({"tag", settings_.base, tag}), "base image");
            if (settings_.source == ImageSource::pull || !can_bootstrap)
                throw Error(fmt::format("cannot pull {}:\n{}", settings_.base, *failure),
                            "check image.base, and that its registry can be reached");
        }
        if (!is_installed("mmdebstrap"))
            throw Error("no registry gave the base image, and mmdebstrap, which can make it, is not installed",
                        "install it: `sudo apt-get install mmdebstrap debian-archive-keyring`");
        progress_.on_stage("bootstrapping Debian 13 from the apt mirror");
        const TempFolder scratch(cache_folder());
        const auto archive = (scratch.path() / "base.tar").string();
        Command bootstrap{{"mmdebstrap", "--variant=minbase", "--skip=output/dev", "trixie", archive}};
        if (!mirrors_.debian.empty())
            bootstrap.arguments.push_back(mirrors_.debian);
        run(bootstrap, "bootstrapping Debian 13");
        run(engine_.command({"import", "--change=ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
                             archive, tag}),
            "importing Debian 13");
    }

    const Engine& engine_;
    const Settings::Image& settings_;
    const BuildProgress& progress_;
    Mirrors mirrors_ = Mirrors::of_host();
};

} // namespace

bool has_image(const Engine& engine, const std::string& tag)
{
    return capture(engine.command({"image", "inspect", "--format", "{{.Id}}", tag})).status == 0;
}

void build_image(const Engine& engine, const std::vector<ImageStage>& stages, const Settings::Image& settings,
                 const BuildProgress& progress)
{
    const auto one_at_a_time = FileLock::wait_for(cache_folder() / "build.lock");
    if (has_image(engine, stages.back().tag))
        return;
    const Builder builder(engine, settings, progress);
    for (const auto& stage : stages)
        if (!has_image(engine, stage.tag))
            builder.make(stage);
}

void learn_from_image(Engine& engine, const std::string& tag)
{
    const TempFolder probe(cache_folder());
    const auto token = probe.path().filename().string();
    write_file(probe.path() / "token", token, 0644);
    const auto question = "cat /probe/token 2>/dev/null; echo\n" + std::string(Mirrors::question());
    auto answer = engine.run_briefly(tag, {"sh", "-c", question}, {{Mount::Kind::read_only, probe.path(), "/probe"}});
    engine.sees_our_files = answer.out.starts_with(token);
    if (answer.status != 0)
        answer = engine.run_briefly(tag, {"sh", "-c", question});
    if (answer.status != 0)
        throw Error(fmt::format("{} cannot start a container: {}", engine.program, trim(answer.errors)),
                    "`git sandbox doctor` checks the engine");
    engine.images[tag] = Mirrors::from_answer(answer.out);
}

Strings prune_images(const Engine& engine, const Strings& kept)
{
    Strings removed;
    const auto listing =
        output_of(engine.command({"images", "--format", "{{.Repository}}:{{.Tag}}", image_repository}));
    for (const auto line : lines(listing))
        if (const std::string tag(line); tag.starts_with(image_repository + std::string(":")) && !has(kept, tag) &&
                                         capture(engine.command({"rmi", tag})).status == 0)
            removed.push_back(tag);
    return removed;
}

} // namespace git_sandbox
