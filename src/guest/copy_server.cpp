#include "copy_server.hpp"

#include "copy_files.hpp"
#include "folder_clone.hpp"
#include "known_files.hpp"
#include "run_briefly.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

namespace git_sandbox::guest {
namespace {

using wire::Facts;
using wire::Item;

std::string parent_of(const std::string& path)
{
    const auto slash = path.rfind('/');
    return slash == std::string::npos ? "." : path.substr(0, slash);
}

class CopyServer {
public:
    CopyServer(int input, int output) : channel_(input, output), input_(input) {}

    [[noreturn]] void serve()
    {
        // In the order of wire::Request.
        constexpr std::array answers{&CopyServer::open, &CopyServer::know, &CopyServer::list, &CopyServer::below,
                                     &CopyServer::get,  &CopyServer::put,  &CopyServer::run,  &CopyServer::clone};
        for (;;) {
            wait_for_request();
            (this->*answers.at(channel_.get<std::uint8_t>()))();
            channel_.flush();
        }
    }

private:
    void wait_for_request()
    {
        while (is_watching_ && !channel_.has_input()) {
            const bool is_stirred = watch_.may_have_changed();
            std::array<pollfd, 2> waiting{{{input_, POLLIN, 0}, {is_stirred ? -1 : watch_.fd(), POLLIN, 0}}};
            ::poll(waiting.data(), waiting.size(), is_stirred ? 20 : -1);
            if (!watch_.is_due())
                continue;
            is_watching_ = false;
            channel_.put(wire::Reply::changed);
            channel_.flush();
        }
    }

    void fail(const std::string& why)
    {
        channel_.put(wire::Reply::failed);
        channel_.put_text(why);
    }

    void answer_with(const std::vector<Item>& items)
    {
        channel_.put(wire::Reply::done);
        for (const auto& item : items)
            channel_.put_item(item.path, item.facts);
        channel_.put_item("", {});
    }

    /// Anew for each request, since the agent can put another folder in its place.
    bool open_tree()
    {
        const auto& top = known_.top;
        if (const auto facts = facts_of(AT_FDCWD, top); facts.is(S_IFDIR) && (facts.mode & S_IRWXU) != S_IRWXU)
            ::chmod(top.c_str(), facts.mode | S_IRWXU);
        tree_ = Fd(::open(top.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
        return static_cast<bool>(tree_);
    }

    void open()
    {
        const auto volume = channel_.get_text();
        const auto& name = known_.name = channel_.get_text();
        const auto earlier_name = channel_.get_text();
        known_.closed_names = channel_.get_texts();
        const auto& top = known_.top = name.empty() ? volume : volume + "/" + name;
        if (channel_.get<bool>() && !name.empty()) {
            ::chmod(volume.c_str(), 0755);
            if (!earlier_name.empty() && earlier_name != name && remove_all(AT_FDCWD, top))
                static_cast<void>(::rename((volume + "/" + earlier_name).c_str(), top.c_str()));
            if (!facts_of(AT_FDCWD, top).is(S_IFDIR) && remove_all(AT_FDCWD, top))
                ::mkdir(top.c_str(), 0755);
        }
        answer_with({});
    }

    void know()
    {
        for (auto item = channel_.get_item(); !item.path.empty(); item = channel_.get_item())
            known_.set(item.path, item.facts);
        answer_with({});
    }

    void list()
    {
        is_watching_ = channel_.get<bool>();
        if (!open_tree())
            return fail("the work tree's folder is gone from the sandbox");
        watch_.begin_look();
        const auto changed = known_.changes(tree_.get(), is_watching_ ? &watch_ : nullptr);
        watch_.end_look();
        answer_with(changed);
    }

    void add_written(const std::string& path, Facts facts, std::int64_t since, std::vector<Item>& found)
    {
        Names names;
        const auto inner = facts.is(S_IFDIR) ? read_folder(tree_.get(), path, names) : std::vector<Item>{};
        facts.flags |= inner ? 0 : Facts::unreadable;
        if (!path.empty() && facts.mode != 0 && facts.ctime_ns >= since)
            found.push_back({path, facts});
        for (const auto& item : inner.value_or(std::vector<Item>{}))
            add_written(path_in(path, item.path), item.facts, since, found);
    }

    void below()
    {
        const auto top = channel_.get_text();
        const auto since = channel_.get<std::int64_t>();
        open_tree();
        std::vector<Item> found;
        add_written(top, facts_of(tree_.get(), top.empty() ? "." : top), since, found);
        answer_with(found);
    }

    /// Its facts, its content, and whether it held still meanwhile.
    void send(const std::string& path)
    {
        const Fd file(::openat(tree_.get(), path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
        auto facts = file ? facts_of(file.get()) : facts_of(tree_.get(), path);
        wait_for_clock_to_pass(facts.ctime_ns);
        std::string target(facts.is(S_IFLNK) ? PATH_MAX : 0, '\0');
        if (facts.is(S_IFLNK))
            facts.size = std::max<ssize_t>(::readlinkat(tree_.get(), path.c_str(), target.data(), target.size()), 0);
        else if (!file || !facts.is(S_IFREG))
            facts = {.flags = facts.is(S_IFREG) ? std::uint32_t{Facts::unreadable} : 0};
        channel_.put(facts);
        if (facts.is(S_IFLNK))
            channel_.put_bytes(std::string_view(target).substr(0, facts.size));
        else
            channel_.put_file(file.get(), facts.size);
        const bool is_settled = facts.mode != 0 && is_unchanged(facts, facts_of(tree_.get(), path));
        channel_.put(is_settled);
        if (known_.find(path).mode != 0 && !facts.has(Facts::unreadable))
            known_.set(path, is_settled ? facts : Facts{.mode = S_IFREG});
    }

    void get()
    {
        const auto paths = channel_.get_texts();
        open_tree();
        channel_.put(wire::Reply::done);
        for (const auto& path : paths)
            send(path);
    }

    /// Takes the content in any case. False, with errno set, on a failure.
    bool make(const std::string& path, const Facts& facts, bool is_wanted)
    {
        const auto* name = path.c_str();
        const Fd file(is_wanted && facts.is(S_IFREG)
                          ? ::openat(tree_.get(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, facts.mode & 0777U)
                          : -1);
        int failure = facts.is(S_IFREG) && !file ? errno : 0;
        std::string target;
        channel_.get_bytes(facts.size, [&](std::string_view piece) {
            if (facts.is(S_IFLNK))
                target += piece;
            else if (failure == 0 && ::write(file.get(), piece.data(), piece.size()) != std::ssize(piece))
                failure = ENOSPC;
        });
        if (is_wanted)
            errno = failure;
        if (!is_wanted || failure != 0)
            return false;
        if (facts.is(S_IFLNK))
            return ::symlinkat(target.c_str(), tree_.get(), name) == 0;
        if (facts.is(S_IFDIR))
            return (::mkdirat(tree_.get(), name, 0700) == 0 || errno == EEXIST) &&
                   ::fchmodat(tree_.get(), name, facts.mode & 0777U, 0) == 0;
        return ::fchmod(file.get(), facts.mode & 0777U) == 0 &&
               (facts.mtime_ns == 0 || ::futimens(file.get(), both_times(facts.mtime_ns).data()) == 0);
    }

    /// Before the agent starts, whatever is in the way goes.
    bool replace(const Item& item)
    {
        const auto there = facts_of(tree_.get(), item.path);
        if (there.mode != 0 && !(there.is(S_IFDIR) && item.facts.is(S_IFDIR)) && !remove_all(tree_.get(), item.path))
            return make(item.path, item.facts, false);
        return item.facts.mode == 0 || make(item.path, item.facts, true);
    }

    /// Beside the agent, nothing goes that the host has not seen, and no file is ever half written.
    bool swap(const Item& item)
    {
        const auto& [path, facts] = item;
        const auto draft = parent_of(path) + "/.git-sandbox-arriving";
        const bool is_ready = !facts.has_content() || make(draft, facts, remove_all(tree_.get(), draft));
        const auto there = facts_of(tree_.get(), path);
        bool is_done = is_ready && is_unchanged(known_.find(path), there);
        if (is_done && there.mode != 0 && (facts.mode == 0 || there.is(S_IFDIR) != facts.is(S_IFDIR)))
            is_done = ::unlinkat(tree_.get(), path.c_str(), there.is(S_IFDIR) ? AT_REMOVEDIR : 0) == 0;
        if (is_done && facts.mode != 0)
            is_done = facts.has_content() ? ::renameat(tree_.get(), draft.c_str(), tree_.get(), path.c_str()) == 0
                                          : make(path, facts, true);
        if (!is_done)
            remove_all(tree_.get(), draft);
        return is_done;
    }

    void put()
    {
        const bool is_live = channel_.get<bool>();
        open_tree();
        std::vector<Item> written;
        std::string failure;
        std::int64_t latest = 0;
        for (auto item = channel_.get_item(); !item.path.empty(); item = channel_.get_item()) {
            if (!(is_live ? swap(item) : replace(item))) {
                if (!is_live && failure.empty())
                    failure = item.path + ": " + std::strerror(errno);
                written.push_back({item.path, {.flags = Facts::refused}});
            } else if (!item.facts.has(Facts::unlisted)) {
                auto facts = facts_of(tree_.get(), item.path);
                facts.flags = item.facts.flags & Facts::closed;
                latest = std::max(latest, facts.ctime_ns);
                // A live agent can write to it within the same tick of the clock, so it is read back once.
                if (is_live && facts.has_content() && facts.size < (1U << 20U))
                    facts.ctime_ns = 0;
                known_.set(item.path, facts);
                written.push_back({std::move(item.path), facts});
            }
        }
        if (!failure.empty())
            return fail(failure);
        answer_with(written);
        timespec now{};
        ::clock_gettime(CLOCK_REALTIME, &now);
        channel_.put(wait_for_clock_to_pass(std::max(latest, (now.tv_sec * 1'000'000'000) + now.tv_nsec)));
    }

    void run()
    {
        const auto command = channel_.get_texts();
        const bool has_succeeded = run_briefly(known_.top, command, channel_.get<int>());
        channel_.put(wire::Reply::done);
        channel_.put(has_succeeded);
    }

    void clone()
    {
        auto source = channel_.get_text();
        const auto folders = channel_.get_texts();
        std::vector<std::uint64_t> stamps(channel_.get<std::uint64_t>());
        for (auto& stamp : stamps)
            stamp = channel_.get<std::uint64_t>();
        FolderClone clone(std::move(source), known_.top, std::move(stamps));
        std::vector<Item> missed;
        for (auto& folder : clone.bring(folders))
            missed.push_back({std::move(folder), {}});
        answer_with(missed);
        channel_.put<std::uint64_t>(clone.stamps.size());
        for (const auto stamp : clone.stamps)
            channel_.put(stamp);
    }

    wire::Channel channel_;
    int input_;
    Fd tree_;
    KnownFiles known_;
    FolderWatch watch_;
    bool is_watching_ = false;
};

} // namespace

void serve_copy(int input, int output)
try {
    CopyServer(input, output).serve();
} catch (const std::exception&) { // NOLINT(bugprone-empty-catch): the host has left, or sees that we have
}

} // namespace git_sandbox::guest
