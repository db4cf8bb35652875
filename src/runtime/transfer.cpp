#include "git_sandbox/runtime/transfer.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/temp_folder.hpp"

namespace git_sandbox {

namespace {

/// Returns what the two programs complained of, or nothing where both succeeded.
std::optional<std::string> pipe_between(const Command& producer, const Command& consumer)
{
    const TempFolder scratch;
    const auto complaints = open_file(scratch.path() / "log", O_WRONLY | O_CREAT | O_APPEND);
    const auto nothing = open_file("/dev/null", O_RDONLY);
    Pipe pipe;
    Process first(producer, {nothing.get(), pipe.write_end.get(), complaints.get()});
    Process second(consumer, {pipe.read_end.get(), complaints.get(), complaints.get()});
    pipe.write_end.reset();
    const int consumed = second.wait();
    // The reader may stop at the end of the archive, before its padding.
    if (consumed == 0)
        read_all(pipe.read_end.get());
    pipe.read_end.reset();
    return first.wait() == 0 && consumed == 0 ? std::nullopt : read_file(scratch.path() / "log");
}

} // namespace

void send_mounts(const Engine& engine, const std::string& container, const std::vector<Mount>& mounts)
{
    for (const auto& mount : mounts) {
        if (!mount.is_bind())
            continue;
        // The archive needs the target's name, and "LINK/." gives it that with any tar.
        const TempFolder staging;
        const auto name = "./" + mount.target.substr(1);
        const bool is_folder = fs::is_directory(mount.source);
        fs::create_directories((staging.path() / name).parent_path());
        if (is_folder)
            fs::create_symlink(mount.source, staging.path() / name);
        else
            fs::copy_file(mount.source, staging.path() / name);
        if (const auto failure =
                pipe_between({{"tar", "-C", staging.path(), "-cf", "-", is_folder ? name + "/." : name}},
                             engine.command({"cp", "-", container + ":/"})))
            throw Error(fmt::format("cannot copy {} to the engine: {}", mount.target, trim(*failure)));
    }
}

void fetch_mounts(const Engine& engine, const std::string& container, const std::vector<Mount>& mounts)
{
    const auto& tree = *std::ranges::find(mounts, Mount::Kind::read_write, &Mount::kind);
    for (const auto& mount : mounts) {
        if (mount.kind != Mount::Kind::read_write)
            continue;
        // The tree comes first, and shows which of the others the agent has deleted. Nothing else counts as that.
        const auto inside = &mount != &tree ? relative_within(mount.target, tree.target) : std::nullopt;
        if (inside && !open_beneath(open_file(tree.source, O_RDONLY).get(), *inside, O_RDONLY | O_NONBLOCK) &&
            errno != EACCES)
            continue;
        const TempFolder arrival(fs::path(mount.source).parent_path());
        const auto failure = pipe_between(engine.command({"cp", container + ":" + mount.target, "-"}),
                                          {{"tar", "-C", arrival.path(), "--no-same-owner", "-xpf", "-"}});
        const auto arrived = arrival.path() / fs::path(mount.target).filename();
        const auto kind = fs::symlink_status(arrived).type();
        if (failure || kind == fs::file_type::not_found || (&mount == &tree && kind != fs::file_type::directory))
            throw Error(fmt::format("cannot bring {} back from the container {}: {}", mount.target, container,
                                    trim(failure.value_or("it is gone"))),
                        "the container is kept, and the next command tries again; remove it to give the result up");
        if (fs::exists(mount.source) && kind != fs::status(mount.source).type())
            continue;
        remove_tree(mount.source);
        fs::rename(arrived, mount.source);
    }
}

} // namespace git_sandbox
