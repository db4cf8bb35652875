#include "git_sandbox/runtime/transfer.hpp"

#include "arrival.hpp"
#include "git_sandbox/base/collections.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/base/log.hpp"
#include "git_sandbox/config/embedded.hpp"

namespace git_sandbox {

namespace {

/// It names the container's listing that the sources agree with. While they are written to, there is none.
fs::path listing_file(const Transfer& transfer)
{
    return transfer.folder / "listing";
}

/// Empty where nothing can have changed.
Strings changes_command(const Transfer& transfer, const char* moment, const std::string& next)
{
    Strings command{"bash",
                    "-c",
                    std::string(embedded("config/image/changes.sh")),
                    "changes",
                    moment,
                    read_file(listing_file(transfer)).value_or("none"),
                    next,
                    join(transfer.left_behind, "\n")};
    const auto size = command.size();
    for (const auto& mount : outermost_binds(transfer.mounts))
        if (mount.kind == Mount::Kind::read_write)
            command.push_back(mount.target);
    return command.size() > size ? command : Strings{};
}

std::string new_listing_name()
{
    return fmt::format("listing-{}", std::chrono::system_clock::now().time_since_epoch().count());
}

/// Returns the paths that could not be read.
Strings fetch(const Transfer& transfer, const Container& container, const char* moment)
{
    const auto next = new_listing_name();
    const auto command = changes_command(transfer, moment, next);
    if (command.empty())
        return {};
    const Arrival arrival(transfer.folder, container.exec_on_files(command), Arrival::Form::compressed);
    fs::remove(listing_file(transfer));
    arrival.apply_to(transfer.mounts);
    write_file(listing_file(transfer), next);
    log_line("transfer", fmt::format("{} came back", counted(arrival.list("changed").size(), "path")));
    return arrival.list("unread");
}

/// For a container whose own programs are no help.
void fetch_whole(const Transfer& transfer, const Container& container)
{
    fs::remove(listing_file(transfer));
    const Mount* tree = nullptr;
    for (const auto& mount : transfer.mounts) {
        if (mount.kind != Mount::Kind::read_write)
            continue;
        // The tree comes first, and shows which of the others the agent has deleted. Nothing else counts as that.
        const auto inside = tree != nullptr ? relative_within(mount.target, tree->target) : std::nullopt;
        if (inside && !open_beneath(open_file(tree->source, O_RDONLY).get(), *inside, O_RDONLY | O_NONBLOCK) &&
            errno != EACCES)
            continue;
        tree = tree != nullptr ? tree : &mount;
        const Arrival arrival(transfer.folder, container.copy_out(mount.target).value(), Arrival::Form::plain);
        const auto arrived = arrival.path() / fs::path(mount.target).filename();
        const auto kind = fs::symlink_status(arrived).type();
        if (kind == fs::file_type::not_found || (&mount == tree && kind != fs::file_type::directory))
            throw Error(mount.target + " is gone");
        if (fs::exists(mount.source) && kind != fs::status(mount.source).type())
            continue;
        remove_tree(mount.source);
        fs::rename(arrived, mount.source);
    }
}

} // namespace

void send_mounts(const std::vector<Mount>& mounts, const Command& receiver)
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
    Process packing(packer, {nothing.get(), pipe.write_end.get(), complaints.get()});
    Process receiving(receiver, {pipe.read_end.get(), complaints.get(), complaints.get()});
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

void Transfer::note_start(const Container& container) const
{
    const auto first = new_listing_name();
    if (const auto command = changes_command(*this, "start", first); !command.empty()) {
        output_of(container.exec_on_files(command), {.timeout = std::chrono::minutes(5)});
        write_file(listing_file(*this), first);
    }
}

void Transfer::fetch_changes(const Container& container) const
{
    fetch(*this, container, "step");
}

std::vector<Finding> Transfer::fetch_result(const Container& container) const
{
    if (changes_command(*this, "end", "").empty())
        return {};
    const bool can_copy_whole = container.copy_out("/").has_value();
    for (int tries = 1;; ++tries) {
        if (!container.open_files())
            return {{"stopped/files-gone"}};
        try {
            if (tries > 1 && can_copy_whole) {
                fetch_whole(*this, container);
                return {};
            }
            const auto unread = fetch(*this, container, "end");
            if (unread.empty())
                return {};
            if (!can_copy_whole)
                return {{"stopped/files-unread", "", {join_some(unread)}}};
        } catch (const Error& failure) {
            log_line("transfer", failure.what());
            if (tries > 1)
                throw Error(fmt::format("cannot bring the result back: {}", failure.what()),
                            "the container is kept, and the next command tries again; remove it to give the result up");
        }
    }
}

} // namespace git_sandbox
