#include "git_sandbox/repo/tree_writer.hpp"

#include "git_sandbox/base/digest.hpp"
#include "git_sandbox/base/error.hpp"
#include "git_sandbox/base/parallel.hpp"

namespace git_sandbox {

namespace {

using Kind = Entry::Kind;

/// The folder that holds a path. A read-only one is made writable for as long as this lives.
class Parent {
public:
    Parent(int root, const TreePath& path)
        : folder_(open_beneath(root, std::string(parent_folder(path.text())), O_RDONLY | O_DIRECTORY)),
          name_(file_name(path.text()))
    {
        if (!folder_)
            throw_errno("open the folder of", path.text());
        mode_ = status_of(folder_.get()).st_mode & 07777U;
        if ((mode_ & S_IWUSR) == 0)
            ::fchmod(folder_.get(), mode_ | S_IRWXU);
    }

    Parent(const Parent&) = delete;
    Parent& operator=(const Parent&) = delete;

    ~Parent()
    {
        if ((mode_ & S_IWUSR) == 0)
            ::fchmod(folder_.get(), mode_);
    }

    int fd() const { return folder_.get(); }

    const char* name() const { return name_.c_str(); }

private:
    Fd folder_;
    std::string name_;
    mode_t mode_ = 0;
};

bool is_folder(const std::optional<Entry>& side)
{
    return side && side->kind == Kind::folder;
}

} // namespace

TreeWriter::TreeWriter(const Repository& repository, const fs::path& tree)
    : repository_(repository), root_(open_file(tree, O_RDONLY | O_DIRECTORY)), tree_(tree)
{
}

void TreeWriter::remove(const TreePath& path, Kind kind) const
{
    const Parent parent(root_.get(), path);
    if (::unlinkat(parent.fd(), parent.name(), kind == Kind::folder ? AT_REMOVEDIR : 0) != 0 && errno != ENOENT &&
        errno != ENOTEMPTY)
        throw_errno("remove", path.text());
}

void TreeWriter::create(const TreePath& path, const Entry& entry, int same_content) const
{
    const Parent parent(root_.get(), path);
    if (entry.kind == Kind::folder) {
        if (::mkdirat(parent.fd(), parent.name(), 0700) != 0 && errno != EEXIST)
            throw_errno("make", path.text());
        return;
    }
    // The name is fixed, so that the next try clears what a crash left.
    const auto draft = ".git-sandbox-" + short_hash(path.text());
    ::unlinkat(parent.fd(), draft.c_str(), 0);
    try {
        bool made = false;
        if (entry.kind == Kind::symlink) {
            made = ::symlinkat(repository_.read(entry).c_str(), parent.fd(), draft.c_str()) == 0;
        } else if (entry.kind == Kind::fifo) {
            made = ::mkfifoat(parent.fd(), draft.c_str(), 0600) == 0 &&
                   ::fchmodat(parent.fd(), draft.c_str(), entry.permissions, 0) == 0;
        } else if (const Fd file{::openat(parent.fd(), draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)}) {
            if (same_content >= 0)
                copy_contents(same_content, file.get());
            else
                repository_.copy_to(entry, file.get());
            made = ::fchmod(file.get(), entry.permissions) == 0;
        }
        if (!made || ::renameat(parent.fd(), draft.c_str(), parent.fd(), parent.name()) != 0)
            throw_errno("write", path.text());
    } catch (const Error&) {
        ::unlinkat(parent.fd(), draft.c_str(), 0);
        throw;
    }
}

void TreeWriter::set_permissions(const TreePath& path, std::uint16_t permissions) const
{
    const auto folder = open_beneath(root_.get(), path.text(), O_RDONLY | O_DIRECTORY);
    if (!folder || ::fchmod(folder.get(), permissions) != 0)
        throw_errno("set the mode of", path.text());
}

bool TreeWriter::move(const TreePath& from, const TreePath& to) const
{
    std::string folder;
    for (const auto part : split(parent_folder(to.text()), "/")) {
        const auto outer = open_beneath(root_.get(), folder, O_RDONLY | O_DIRECTORY);
        ::mkdirat(outer.get(), std::string(part).c_str(), 0755);
        folder = join_path(folder, part);
    }
    const Parent source(root_.get(), from);
    const auto target = open_beneath(root_.get(), folder, O_RDONLY | O_DIRECTORY);
    return target &&
           ::renameat(source.fd(), source.name(), target.get(), std::string(file_name(to.text())).c_str()) == 0;
}

void TreeWriter::carry_out(const RestorePlan& plan) const
{
    auto moves = plan.moves;
    const auto try_moves = [&] {
        std::erase_if(moves, [&](const auto& pair) { return move(TreePath(pair.first), TreePath(pair.second)); });
    };
    try_moves();
    for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step)
        if (step->before && (!step->after || is_folder(step->before) != is_folder(step->after)))
            remove(TreePath(step->path()), step->before->kind);
    for (const auto& step : plan.steps)
        if (step.after)
            create(TreePath(step.path()), *step.after);
    try_moves();
    for (auto step = plan.steps.rbegin(); step != plan.steps.rend(); ++step)
        if (is_folder(step->after))
            set_permissions(TreePath(step->path()), step->latest().permissions);
}

Snapshot TreeWriter::fill_from(Snapshot snapshot, const fs::path& source) const
{
    auto& entries = snapshot.entries;
    std::erase_if(entries, [](const Entry& entry) {
        return entry.kind == Kind::folder ? entry.standing == Entry::Standing::generated : !entry.is_stored();
    });
    for (const auto& entry : entries)
        if (entry.kind == Kind::folder)
            create(TreePath(entry.path), entry);

    const auto source_root = open_file(source, O_RDONLY | O_DIRECTORY);
    parallel_for(entries.size(), [&](std::size_t i) {
        auto& entry = entries[i];
        if (entry.kind == Kind::folder)
            return;
        const auto original = open_regular_beneath(source_root.get(), entry.path);
        const auto is_unchanged = [&] {
            return original && FileIdentity::of(status_of(original.get())) == entry.identity &&
                   entry.identity.settled_before(snapshot.clock_ns);
        };
        const bool from_source = is_unchanged();
        create(TreePath(entry.path), entry, from_source ? original.get() : -1);
        if (from_source && !is_unchanged())
            create(TreePath(entry.path), entry);
        entry.identity = identity_of(tree_ / entry.path);
        entry.flags &= static_cast<unsigned char>(~Entry::foreign_owner);
    });
    for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry)
        if (entry->kind == Kind::folder)
            set_permissions(TreePath(entry->path), entry->permissions);
    snapshot.clock_ns = file_clock_ns(repository_.sandbox_folder());
    return snapshot;
}

} // namespace git_sandbox
