#include "git_sandbox/container/transfer.hpp"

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
    for (const auto& mount : mounts) {
        if (mount.kind != Mount::Kind::read_write)
            continue;
        const TempFolder arrival(fs::path(mount.source).parent_path());
        const auto failure = pipe_between(engine.command({"cp", container + ":" + mount.target, "-"}),
                                          {{"tar", "-C", arrival.path(), "--no-same-owner", "-xpf", "-"}});
        const auto arrived = arrival.path() / fs::path(mount.target).filename();
        const bool is_same_kind = !failure && fs::symlink_status(arrived).type() == fs::status(mount.source).type();
        // The first is the tree itself. The agent is free to have deleted any of the others.
        if (!is_same_kind && &mount == &*std::ranges::find(mounts, Mount::Kind::read_write, &Mount::kind))
            throw Error(fmt::format("cannot bring the result back from the container {}: {}", container,
                                    trim(failure.value_or("its work tree is gone"))),
                        "the container is kept, and the next command tries again");
        if (!is_same_kind)
            continue;
        remove_tree(mount.source);
        fs::rename(arrived, mount.source);
    }
}

} // namespace git_sandbox
