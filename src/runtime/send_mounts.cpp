#include "git_sandbox/runtime/send_mounts.hpp"

#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/temp_folder.hpp"
#include "git_sandbox/tree/merge.hpp"

namespace git_sandbox {

void send_mounts(const std::vector<Mount>& mounts, const Command& receiver, const std::function<void()>& check)
{
    const TempFolder staging;
    // The second variable is for macOS, which would add a file for each one's attributes.
    Command packer{{"tar", "--use-compress-program=gzip -1", "-cf", "-"},
                   {{"TAR_OPTIONS", std::nullopt}, {"COPYFILE_DISABLE", "1"}}};
    for (std::size_t i = 0; i < mounts.size(); ++i) {
        if (!mounts[i].is_bind())
            continue;
        // The archive needs the target's name, and "LINK/." gives it that with any tar.
        const auto root = staging.path() / std::to_string(i);
        const auto name = "." + mounts[i].target;
        const bool is_folder = fs::is_directory(mounts[i].source);
        fs::create_directories((root / name).parent_path());
        if (is_folder)
            fs::create_symlink(mounts[i].source, root / name);
        else
            fs::copy_file(mounts[i].source, root / name);
        append(packer.arguments, Strings{"-C", root, is_folder ? name + "/." : name});
    }
    const auto complaints = open_file(staging.path() / "log", O_WRONLY | O_CREAT | O_APPEND);
    const auto nothing = open_file("/dev/null", O_RDONLY);
    Pipe pipe;
    Process receiving(receiver, {pipe.read_end.get(), complaints.get(), complaints.get()});
    check();
    Process packing(packer, {nothing.get(), pipe.write_end.get(), complaints.get()});
    pipe.write_end.reset();
    const int received = receiving.wait();
    // The reader may stop at the end of the archive, before its padding.
    if (received == 0)
        read_all(pipe.read_end.get());
    pipe.read_end.reset();
    if (packing.wait() != 0 || received != 0)
        throw Error(fmt::format("cannot send the files: {}", trim(read_file(staging.path() / "log").value_or(""))));
}

std::vector<Mount> outermost_binds(const std::vector<Mount>& mounts)
{
    std::vector<Mount> outermost;
    std::ranges::copy_if(mounts, std::back_inserter(outermost), [&](const Mount& mount) {
        return mount.is_bind() && std::ranges::none_of(mounts, [&](const Mount& other) {
                   return other.is_bind() && other.target != mount.target && is_within(mount.target, other.target);
               });
    });
    return outermost;
}

} // namespace git_sandbox
