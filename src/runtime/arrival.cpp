#include "arrival.hpp"

#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/files.hpp"
#include "git_sandbox/network/sockets.hpp"

namespace git_sandbox {

namespace {

/// The folder of a path below a root, which can be written to for as long as this lasts.
class OpenParent {
public:
    OpenParent(const fs::path& root, const std::string& path)
        : name(file_name(path)), folder_(open_beneath(open_file(root, O_RDONLY).get(), std::string(parent_folder(path)),
                                                      O_RDONLY | O_DIRECTORY)),
          mode_(folder_ ? status_of(folder_.get()).st_mode : 0)
    {
        if (is_locked())
            ::fchmod(fd(), mode_ | S_IRWXU);
    }

    OpenParent(const OpenParent&) = delete;
    OpenParent& operator=(const OpenParent&) = delete;

    ~OpenParent()
    {
        if (is_locked())
            ::fchmod(fd(), mode_);
    }

    int fd() const { return folder_.get(); }

    /// 0 where there is nothing.
    mode_t mode_of_entry() const
    {
        struct stat status{};
        return ::fstatat(fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 ? status.st_mode : 0;
    }

    std::string name;

private:
    bool is_locked() const { return folder_ && (mode_ & S_IRWXU) != S_IRWXU; }

    Fd folder_;
    mode_t mode_;
};

/// The source of the innermost mount that has the path, and the path within it. Nothing for one that is not plain.
std::optional<std::pair<fs::path, std::string>> source_of(const std::string& path, const std::vector<Mount>& mounts)
{
    const Mount* inmost = nullptr;
    for (const auto& mount : mounts)
        if (mount.is_bind() && is_within(path, mount.target) &&
            (inmost == nullptr || mount.target.size() > inmost->target.size()))
            inmost = &mount;
    if (inmost == nullptr || inmost->kind != Mount::Kind::read_write || path.ends_with('/') ||
        fs::path(path).lexically_normal().native() != path)
        return std::nullopt;
    return std::pair(fs::path(inmost->source), path.substr(std::min(path.size(), inmost->target.size() + 1)));
}

void put_in_place(const OpenParent& from, const fs::path& source, const std::string& path)
{
    const auto mode = from.mode_of_entry();
    // A mount keeps its kind, and only a mask is a file.
    if (path.empty() && S_ISREG(mode) && fs::is_regular_file(source))
        return put_in_place(from, source.parent_path(), source.filename());
    if (mode == 0 || path.empty() || !fs::is_directory(source))
        return;
    const OpenParent to(source, path);
    const auto* name = to.name.c_str();
    if (to.fd() >= 0 && (!S_ISDIR(mode) || !S_ISDIR(to.mode_of_entry())))
        remove_tree_at(to.fd(), to.name);
    const bool is_placed = S_ISDIR(mode) ? (::mkdirat(to.fd(), name, 0700) == 0 || errno == EEXIST) &&
                                               ::fchmodat(to.fd(), name, (mode & 07777U) | S_IRUSR | S_IXUSR, 0) == 0
                                         : ::renameat(from.fd(), from.name.c_str(), to.fd(), name) == 0;
    if (!is_placed)
        throw_errno("bring back", path);
}

} // namespace

Arrival::Arrival(const fs::path& parent, const Command& sender, Form form) : scratch_(parent)
{
    constexpr int stall_ms = 60'000;
    fs::create_directory(path());
    const auto least_free = std::min<std::uintmax_t>(256U << 20U, fs::space(parent).available / 2);
    const auto complaints = open_file(scratch_.path() / "log", O_WRONLY | O_CREAT | O_APPEND);
    const auto nothing = open_file("/dev/null", O_RDONLY);
    Pipe sent;
    Pipe passed_on;
    // In groups of their own, since the Ctrl-C that ends a run must not cost its result.
    Process sending(sender, {nothing.get(), sent.write_end.get(), complaints.get()}, Process::Group::its_own);
    Process unpacking({{"tar", "-C", path(), "--no-same-owner", form == Form::plain ? "-xpf" : "-xzpf", "-"}},
                      {passed_on.read_end.get(), complaints.get(), complaints.get()}, Process::Group::its_own);
    sent.write_end.reset();
    passed_on.read_end.reset();
    for (std::string block; wait_to_read(sent.read_end.get(), stall_ms); send_all(passed_on.write_end.get(), block)) {
        if (fs::space(parent).available < least_free)
            throw Error("the disk is too full for it");
        if (block = receive_some(sent.read_end.get()); !block.empty())
            continue;
        passed_on.write_end.reset();
        // The lists come last, and tar's status inside is 1 for any file that changes while it is read.
        if (unpacking.wait() == 0 && (form == Form::plain ? sending.wait() == 0 : fs::exists(path() / ".unread")))
            return;
        throw Error(shortened(trim("it was cut short\n" + read_file(scratch_.path() / "log").value_or("")), 500));
    }
    throw Error("nothing came for a minute");
}

Strings Arrival::list(const std::string& name) const
{
    const auto file = open_regular_beneath(open_file(path(), O_RDONLY).get(), "." + name);
    const auto text = file ? read_all(file.get()) : "";
    const auto paths = split_nul(text);
    return {paths.begin(), paths.end()};
}

void Arrival::apply_to(const std::vector<Mount>& mounts) const
{
    const auto gone = list("gone");
    for (const auto& mount : gone == Strings{"all"} ? mounts : std::vector<Mount>{})
        if (mount.kind == Mount::Kind::read_write && fs::is_directory(mount.source))
            for (const auto& name : list_folder(open_file(mount.source, O_RDONLY).get()))
                remove_tree(fs::path(mount.source) / name);
    for (const auto& target : gone)
        if (const auto place = source_of(target, mounts); place && !place->second.empty())
            if (const OpenParent parent(place->first, place->second); parent.fd() >= 0)
                remove_tree_at(parent.fd(), parent.name);
    for (const auto& target : list("changed"))
        if (const auto place = source_of(target, mounts))
            put_in_place(OpenParent(path(), target.substr(1)), place->first, place->second);
}

} // namespace git_sandbox
